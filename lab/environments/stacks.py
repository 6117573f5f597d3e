"""Which Python, torch and releases go together."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import NamedTuple

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from hfpatch.catalog.matrix import load_matrix
from hfpatch.catalog.releases import load_releases, releases_as_of
from hfpatch.catalog.versions import Range
from lab.environments import releases
from lab.environments.interpreters import has_old_numpy

LATEST = "latest"
ABSENT = "absent"  # a pin that takes away a package that comes with torch
WITH_TORCH = ("numpy", "setuptools")
# A pin that has all that is not pinned resolved as it would be today.
TODAY = ("huggingface-hub", LATEST)

# The first day of each era, with its Python and torch. Few, because each torch is a download of its own.
_ERAS = (("0000", "3.8", "1.13.1"), ("2023-04", "3.10", "2.1.2"), ("2025-01", "3.12", "2.10.0"))
# For the edges of ranges of torch, and for releases that no era's Python can hold together.
_OTHER_BUILDS = (("3.11", "2.13.0"), ("3.10", "2.6.0"), ("3.10", "2.5.1"), ("3.10", "2.4.1"), ("3.10", "2.3.1"))
_BUILDS = (*(era[1:] for era in reversed(_ERAS)), *_OTHER_BUILDS)
TORCHES = sorted((torch for _, torch in _BUILDS), key=Version)

_specifier = functools.lru_cache(maxsize=None)(SpecifierSet)


class Stack(NamedTuple):
    python: str
    torch: str
    pins: tuple[tuple[str, str], ...]

    @property
    def day(self) -> str:
        """Whatever is not pinned is taken as it was on this day."""
        dates = releases.dates()
        if LATEST in dict(self.pins).values():
            return releases_as_of()
        return max(dates[name][version] for name, version in self.pins if version in dates.get(name, ()))

    @property
    @functools.lru_cache(maxsize=None)  # noqa: B019
    def versions(self) -> dict[str, str]:
        """Of torch and the pins, with the newest release that its Python and torch allow for each `latest`.

        For numpy and setuptools, unless they are pinned, a release on the same side of each range stands in.
        """
        beside = ("1.26.4", "69.5.1") if has_old_numpy(self.torch) else ("2.0.0", "82.0.0")
        found = {"torch": self.torch, **dict(zip(WITH_TORCH, beside)), **dict(self.pins)}
        found = {name: version for name, version in found.items() if version != ABSENT}
        for name in [name for name, version in self.pins if version == LATEST]:
            newest_first = reversed(releases.within(name))
            found[name] = next(each for each in newest_first if _runs_on(name, each, self.python, self.torch))
        return found

    def repinned(self, name: str, version: str) -> Stack:
        if name == "torch":
            return self._replace(torch=version)
        return self._replace(pins=tuple({**dict(self.pins), name: version}.items()))

    def __str__(self) -> str:
        return ", ".join(f"{name} {version}" for name, version in (*self.pins, ("torch", self.torch)))


def named() -> dict[str, Stack]:
    return {
        name: Stack(fields["python"], fields["torch"], tuple(fields["pins"].items()))
        for name, fields in load_matrix().stacks.items()
    }


class Unfit(LookupError):
    """No stack that pip would install, and that the libraries accept, meets the request."""


def around(package: str, release: str, limits: Mapping[str, Range] | None = None) -> Stack:
    """One release beside companions of its own time, or the nearest that `limits` and their requirements allow."""
    absent, matrix = [name for name, span in (limits or {}).items() if span.absent], load_matrix()
    limits = {name: span for name, span in (limits or {}).items() if name not in absent}
    rows = [matrix.libraries[name] for name in (package, *limits) if name in matrix.libraries]
    companions = [name for name in matrix.libraries if any(name in row.companions for row in rows)]
    torches = [release] if package == "torch" else [each for each in TORCHES if _holds(limits, "torch", each)]
    chosen = {} if package == "torch" else {package: release}
    day = releases.dates()[package][release]
    for name in dict.fromkeys([*limits, *companions]):
        if name not in ("torch", *chosen, *absent):
            fitting = [
                each
                for each in releases.within(name, limits.get(name, releases.ANY))
                if all(_accepts(name, each, *pin) and _accepts(*pin, name, each) for pin in chosen.items())
            ]
            if not fitting:
                raise Unfit(f"no {name} fits {chosen}")
            dates = releases.dates()[name]
            chosen[name] = next((each for each in reversed(fitting) if dates[each] <= day), fitting[0])
            if name in limits:  # the rest go with the newest of those that the range names
                day = max(releases.dates()[each][version] for each, version in chosen.items())
    pins = tuple(sorted(chosen.items(), key=lambda pin: (pin[0] not in matrix.patched, _row_of(pin[0]))))
    day = max(releases.dates()[name][version] for name, version in pins)
    hub = "huggingface-hub"
    if (
        hub not in chosen
        and Version(chosen.get("datasets", "3")) < Version("2.16")
        and day >= releases.dates()[hub]["1.0.0"]
    ):
        # It imports names that the hub has removed since, and its metadata does not say so.
        return around(package, release, {**limits, hub: Range.parse("<1.0.0")})
    taken_away = tuple((name, ABSENT) for name in absent if name in WITH_TORCH)
    if "torch" not in limits and Version(chosen.get("numpy", "1")).major > 1:
        torches = [each for each in torches if not has_old_numpy(each)]
    for python, torch in (max(era for era in _ERAS if era[0] <= day)[1:], *_BUILDS):
        if torch in torches and all(_runs_on(*pin, python, torch) for pin in pins):
            return Stack(python, torch, pins + taken_away)
    raise Unfit(f"no Python with torch in {torches} runs {chosen}")


def _row_of(package: str) -> tuple[int, str]:
    patched = load_matrix().patched
    return patched.index(package) if package in patched else 0, package


def _holds(limits: Mapping[str, Range], package: str, release: str) -> bool:
    return limits.get(package, releases.ANY).holds(Version(release))


def _accepts(package: str, release: str, other: str, other_release: str) -> bool:
    known = load_releases()[package][release]
    return other_release in _specifier({**known.accepts, **known.requires}.get(other, ""))


@functools.lru_cache(maxsize=None)
def _runs_on(package: str, release: str, python: str, torch: str) -> bool:
    known = load_releases()[package][release]
    if f"{python}.99" not in _specifier(known.python) or torch not in _specifier(known.requires.get("torch", "")):
        return False
    if "tokenizers" in known.requires:
        candidates = _specifier(known.requires["tokenizers"]).filter(load_releases()["tokenizers"])
        return any(_runs_on("tokenizers", each, python, torch) for each in candidates)
    return not known.wheels or python in known.wheels
