"""The removed APIs that a project's code uses, and the releases that it was written for."""

from __future__ import annotations

import functools
import os
import re
import tempfile
from typing import Iterable, Iterator, NamedTuple, Sequence

from packaging.version import Version

from hfpatch.catalog import removed
from hfpatch.catalog.matrix import load_matrix
from hfpatch.catalog.releases import load_releases
from hfpatch.catalog.removed import Removal
from hfpatch.catalog.written_for import newest_on
from hfpatch.project import user_text
from hfpatch.project.code import Code, Use, is_meant
from hfpatch.project.locking.history import History
from hfpatch.project.locking.programs import Programs
from hfpatch.project.model import Reading
from hfpatch.project.resolve import Stack, exact_versions, release_of
from hfpatch.project.secrets import Secrets

_SAVED_BY = rb'"_?%s_version":\s*"(\d+(?:\.\d+)+)'


class OldUse(NamedTuple):
    removal: Removal
    where: str
    is_gone: bool  # in this stack, and not only in a later release
    level: int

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


def find(stack: Stack, uses: Iterable[Use], project: Code) -> list[OldUse]:
    """The first use of each."""
    found: dict[str, OldUse] = {}
    patched = [name for names in load_matrix().uses.values() for name in names]  # their own patch is named
    for use in uses:
        if not use.name.startswith((".", *removed.LIBRARIES)) or any(is_meant(each, use) for each in patched):
            continue
        for removal in _removals_of(use.name):
            version = stack.versions.get(removal.library)
            is_gone = version is not None and removal.span.holds(Version(version))
            is_own = use.name.startswith(".") and project.defines(use.name[1:])
            if (is_gone or not removal.span.fixed) and not is_own:
                found.setdefault(removal.label, OldUse(removal, use.where, is_gone, use.level))
                break
    return list(found.values())


@functools.lru_cache(maxsize=None)
def _removals_of(used: str) -> list[Removal]:
    if used.startswith(".") or used.endswith("=)"):
        inherited = re.sub(r"^trl\.(?!Model|PPO)\w+Config\(", "transformers.TrainingArguments(", used)
        return _by_last_part().get(used) or _by_last_part().get(inherited, [])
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


class OwnTime(NamedTuple):
    """When the project was written, as far as its files tell."""

    releases: dict[str, str]  # for each library of which it uses a removed API
    written_for: str  # those of them that bring a name back
    is_found_by_use: bool  # `--use` would take releases that have them all from the project itself
    notes: list[str]


def own_time(uses: Sequence[OldUse], reading: Reading) -> OwnTime:
    """From the lowest release that it asks for, its config.json, or its day. Never later than the last that has all."""
    found, notes = {}, []
    day, is_found = _day(reading) if uses else "", True
    for library in dict.fromkeys(each.removal.library for each in uses):
        spans = [each.removal.span for each in uses if each.removal.library == library]
        last = min(Version(removed.release_before(library, each)) for each in spans)
        of_the_day = Version(newest_on(library, day))
        own = (
            [*_lower_bounds(library, reading)]
            or [*_saved_by(library, reading)]
            or [of_the_day] * (of_the_day > Version("0"))
        )
        found[library] = str(min([last, *own]))
        if any(each.is_gone for each in uses if each.removal.library == library):
            is_found = is_found and bool(day) and of_the_day <= last
            if not own:
                notes.append(
                    f"No pin, config.json or history says when the code was written. {library} {last} is only the "
                    "last release with all that it uses: if you know the code's day, give that to --use."
                )
    missed = {each.removal.library for each in uses if each.needs_written_for}
    return OwnTime(found, ",".join(f"{name}=={found[name]}" for name in found if name in missed), is_found, notes)


def _lower_bounds(library: str, reading: Reading) -> Iterator[Version]:
    for bound in (each for pin in reading.pins if pin.name == library for each in pin.specifier):
        if bound.operator in ("==", ">=", "~="):
            yield Version(bound.version.rstrip(".*"))


def _saved_by(library: str, reading: Reading) -> Iterator[Version]:
    for folder in (*reading.folders, *map(os.path.dirname, reading.scripts)):
        if os.path.isfile(file := os.path.join(folder, "config.json")):
            with user_text.opened(file) as opened:
                yield from (
                    Version(each.decode()) for each in re.findall(_SAVED_BY % library.encode(), opened.read(2**24))
                )


def _day(reading: Reading) -> str:
    """That of the last commit to its requirements, or else of its newest exact pin."""
    with tempfile.TemporaryDirectory(prefix="hfpatch-") as scratch:
        git = History(Programs(scratch, [*reading.folders, os.curdir]), Secrets((), {}))
        commit = git.last_commit(reading.dated_files, [])
    if commit and not commit.is_cut_off:
        return str(commit.day)
    known = (pin for pin in reading.pins if pin.name in load_releases())
    pinned = (release_of(pin.name, version) for pin in known for version in exact_versions(pin))
    return max((each.day for each in pinned if each), default="")
