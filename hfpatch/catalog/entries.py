"""A known bug, as a row of the matrix describes it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Dict, NamedTuple

from hfpatch.catalog.versions import Range

if TYPE_CHECKING:
    from hfpatch.catalog.readme import Readme

KINDS = ("crash", "wrong-result", "opt-in", "old-api", "security")
ADVISORY = "advisory"
OLD_API = "old-api"
ON_REQUEST = ("opt-in", OLD_API)  # the kinds that are off unless the user asks

Combination = Dict[str, Range]


class MatrixError(ValueError):
    pass


class Entry(NamedTuple):
    """A patch, or an advisory where there is none."""

    id: str
    folder: str  # LIBRARY/TOPIC, below hfpatch/bugs
    kind: str
    module: str
    affects: tuple[Combination, ...]
    consumer: str = ""  # a module whose import needs the patch, which waits until that import begins
    pin: str = ""  # for an advisory, the smallest change that removes the fault
    mismatch: bool = False  # it shows between releases of different times, so it can stop any other probe
    rolling: bool = False  # an old API of which later releases remove more and more
    by_id_only: bool = False  # an opt-in that takes a feature away, so enabling its kind leaves it off

    def __hash__(self) -> int:
        return hash(self.id)

    @property
    def package(self) -> str:
        """The package that holds its README, patch and probe."""
        return f"hfpatch.bugs.{self.folder.replace('/', '.')}.{self.id.replace('-', '_')}"

    @property
    def readme(self) -> Readme:
        from hfpatch.catalog.readme import load_readme  # a job reads prose only when it has something to say

        return load_readme(self.package)

    @property
    def packages(self) -> list[str]:
        return list(dict.fromkeys(package for each in self.affects for package in each))

    @property
    def required(self) -> str:
        return " or ".join(" with ".join(f"{name} {span}" for name, span in each.items()) for each in self.affects)

    @property
    def fixed_in(self) -> list[str]:
        return [f"{name} {span.fixed}" for each in self.affects for name, span in each.items() if span.fixed]

    @property
    def open_ended(self) -> bool:
        return any(all(span.fixed is None for span in each.values()) for each in self.affects)
