"""Which Python, torch and releases go together."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from hfpatch import _matrix
from hfpatch._versions import Range
from lab import releases

LATEST = "latest"

# The first day of each era, with its Python and torch. Few, because each torch is a download of its own.
_ERAS = (("0000", "3.8", "1.13.1"), ("2023-04", "3.10", "2.1.2"), ("2025-01", "3.12", "2.10.0"))


class Stack(NamedTuple):
    python: str
    torch: str
    pins: tuple[tuple[str, str], ...]

    @property
    def day(self) -> str:
        """Whatever is not pinned is taken as it was on this day."""
        dates = releases.dates()
        if LATEST in dict(self.pins).values():
            return max(day for days in dates.values() for day in days.values())
        return max(dates[name][version] for name, version in self.pins if name in dates)

    def __str__(self) -> str:
        return ", ".join(f"{name} {version}" for name, version in (*self.pins, ("torch", self.torch)))


def named() -> dict[str, Stack]:
    return {
        name: Stack(fields["python"], fields["torch"], tuple(fields["pins"].items()))
        for name, fields in _matrix.load().stacks.items()
    }


def around(package: str, release: str, limits: Mapping[str, Range] | None = None) -> Stack:
    """One release beside companions of its own time, or the nearest that `limits` allow."""
    day = releases.dates()[package][release]
    pins = {
        name: release
        if name == package
        else releases.contemporary(name, day, (limits or {}).get(name, Range(None, None)))
        for name in _matrix.load().oldest
    }
    day = max(releases.dates()[name][version] for name, version in pins.items())
    _, python, torch = max(era for era in _ERAS if era[0] <= day)
    return Stack(python, torch, tuple(pins.items()))
