"""The removed APIs that a project's code uses, and the HFPATCH_WRITTEN_FOR that brings them back."""

from __future__ import annotations

import functools
from typing import Iterator, NamedTuple, Sequence

from packaging.version import Version

from hfpatch.catalog import removed
from hfpatch.catalog.removed import Removal
from hfpatch.project.code import Code
from hfpatch.project.model import Reading
from hfpatch.project.resolve import Stack


class OldUse(NamedTuple):
    removal: Removal
    where: str
    is_gone: bool  # in this stack, and not only in a later release

    @property
    def needs_written_for(self) -> bool:
        return self.removal.comes_back and not self.removal.is_argument

    def fields(self) -> dict[str, object]:
        removal = self.removal
        return {
            "name": removal.label,
            "where": self.where,
            "library": removal.library,
            "removed_in": str(removal.span.first),
            "gone_here": self.is_gone,
            "patch": removal.patch,
            "needs_written_for": self.needs_written_for,
        }


def find(stack: Stack, project: Code, most_bytes: float) -> list[OldUse]:
    """The first use of each."""
    found: dict[str, OldUse] = {}
    for use in project.uses(removed.LIBRARIES, most_bytes):
        for removal in _removals_of(use.name):
            version = stack.versions.get(removal.library)
            is_gone = version is not None and removal.span.holds(Version(version))
            is_own = use.name.startswith(".") and project.defines(use.name[1:])
            if (is_gone or not removal.span.fixed) and not is_own:
                found.setdefault(removal.label, OldUse(removal, use.where, is_gone))
                break
    return list(found.values())


@functools.lru_cache(maxsize=None)
def _removals_of(used: str) -> list[Removal]:
    if used.startswith(".") or used.endswith("=)"):
        return _by_last_part().get(used, [])
    parts = used.split(".")
    found = []
    for length in range(len(parts) - 1, 0, -1):
        names = {parts[length], ".".join(parts[length : length + 2])}
        found += [each for each in removed.removals(".".join(parts[:length])) if each.name in names]
    return found or _by_last_part().get(used, [])


@functools.lru_cache(maxsize=None)
def _by_last_part() -> dict[str, list[Removal]]:
    """Members and arguments, under the names that `code.names` gives their uses."""
    found: dict[str, list[Removal]] = {}
    for each in removed.mentioning("."):
        # The object's class is not known, and a project's own settings are often named as TrainingArguments' are.
        if each.is_telling and each.comes_back and not each.name.startswith("TrainingArguments."):
            found.setdefault(each.name[each.name.index(".") :], []).append(each)
        found.setdefault(f"{each.library}.{each.name}", []).append(each)
    for each in removed.mentioning("("):
        found.setdefault(f"{each.library}.{each.name}", []).append(each)
    return found


def written_for(uses: Sequence[OldUse], reading: Reading) -> str:
    """For each library, the lowest release that the project asks for, or else the last that had all that it uses."""
    needed = [each.removal for each in uses if each.needs_written_for]
    pins = []
    for library in dict.fromkeys(each.library for each in needed):
        last = (Version(removed.release_before(library, each.span)) for each in needed if each.library == library)
        pins.append(f"{library}=={min([*last, *_lower_bounds(library, reading)])}")
    return ",".join(pins)


def _lower_bounds(library: str, reading: Reading) -> Iterator[Version]:
    for bound in (each for pin in reading.pins if pin.name == library for each in pin.specifier):
        if bound.operator in ("==", ">=", "~="):
            yield Version(bound.version.rstrip(".*"))
