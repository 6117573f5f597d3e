"""What a resolver cannot know: packages that are needed and not declared, and releases to keep away from."""

from __future__ import annotations

import importlib.util
import sys
import sysconfig
from typing import Iterator, Mapping, NamedTuple, Sequence

from packaging.requirements import Requirement

from hfpatch.catalog import gate
from hfpatch.catalog.entries import ADVISORY, Entry
from hfpatch.catalog.matrix import load_matrix
from hfpatch.catalog.problems import ANY, NO_CODE
from hfpatch.project import code
from hfpatch.project.code import Code
from hfpatch.project.locking.providers import providers, providers_of
from hfpatch.project.locking.uv import Request
from hfpatch.project.model import Reading, name_of

Versions = Mapping[str, str]


class Way(NamedTuple):
    requirements: tuple[str, ...] = ()
    constraints: tuple[str, ...] = ()
    of_today: tuple[str, ...] = ()

    def added_to(self, request: Request) -> Request:
        return request._replace(
            requirements=request.requirements + self.requirements,
            constraints=request.constraints + self.constraints,
            of_today=request.of_today + self.of_today,
        )


class Wish(NamedTuple):
    """It is given up where the project's pins forbid it."""

    ways: tuple[Way, ...]  # best first
    granted: str = ""  # what the header says then
    refused: str = ""


class Advisor:
    def __init__(self, reading: Reading, project: Code, last: Sequence[Wish] = ()) -> None:
        self._last = last
        self._optional = reading.optional
        self._has_no_code = project.is_empty and not reading.complete
        self._imported: dict[str, str] = {}  # a module that has a provider -> where
        self._unknown: list[str] = []
        for module, where, _ in project.imports():
            top = module.partition(".")[0]
            listed = [each for each in providers() if f"{module}.".startswith(f"{each}.")]
            for each in listed:
                self._imported.setdefault(each, where)
            if not listed and not is_standard(top) and not project.has_folder(top):
                self._unknown.append(top)
        sought = {
            name
            for each in load_matrix().causes
            for name in (*each.uses, *each.added_for)
            if "." in name or name in each.uses
        }
        self._used: dict[str, str] = {}
        for use in project.uses([code.last_word(each) for each in sought]):
            self._used.update((each, use.where) for each in sought - self._used.keys() if code.is_meant(each, use))

    def wishes(self, versions: Versions) -> Iterator[Wish]:
        for module, where in self._imported.items():
            names = providers()[module]
            if self._optional.isdisjoint(names) and versions.keys().isdisjoint(names):
                yield _to_add(names[0], f"{where} imports it")
        present = {ANY, *versions, *self._used, *[NO_CODE] * self._has_no_code}
        for problem in filter(lambda each: _has(versions, each), load_matrix().problems):
            pins, summary = tuple(problem.pin.split()), problem.readme.summary
            places = [self._used[each] for each in problem.uses if each in self._used]
            if present.intersection(problem.added_for):
                yield from (_to_add(each, summary.rstrip(".")) for each in pins if not _is_met(each, versions))
            elif places:
                yield Wish((Way(constraints=pins),), f"Held to {' '.join(pins)}. {places[0]}: {summary}")
            elif pins and problem.kind == ADVISORY:
                yield Wish(_ways_around(problem, versions), f"Avoided {problem.id}: {summary}")
        yield from self._last

    def unprovided(self, versions: Versions) -> list[str]:
        """Imported modules that no locked package provides, or is named after."""
        names = [name.replace("-", "") for name in versions]
        lacking = (each for each in self._unknown if versions.keys().isdisjoint(providers_of(each)))
        return [each for each in lacking if not any(name_of(each).replace("-", "") in name for name in names)]


def _to_add(requirement: str, why: str) -> Wish:
    refused = f"Not added, since no release of that day fits: {requirement} ({why})."
    return Wish((Way(requirements=(requirement,)),), f"Added {Requirement(requirement).name}: {why}.", refused)


def _ways_around(advisory: Entry, versions: Versions) -> tuple[Way, ...]:
    """Its own pin; or a step back to before the fault; or the release that fixed it, though that came later."""
    pins = tuple(advisory.pin.split())
    holding = [each for each in advisory.affects if _has(versions, advisory._replace(affects=(each,)))]
    back = [f"{name}<{span.first}" for each in holding for name, span in each.items() if span.first]
    later = tuple(Requirement(each).name for each in pins if "==" in each)
    return (Way(constraints=pins), *(Way(constraints=(each,)) for each in back), Way((), pins, later))


def _has(versions: Versions, entry: Entry) -> bool:
    known_versions = {name: version or "unknown" for name, version in versions.items()}
    return gate.affected(entry, known_versions, {}, explain=False).state == "waiting"


def _is_met(text: str, versions: Versions) -> bool:
    wanted = Requirement(text)
    return wanted.name in versions and wanted.specifier.contains(versions[wanted.name] or "0", prereleases=True)


def is_standard(module: str) -> bool:
    if sys.version_info >= (3, 10):
        return module in sys.stdlib_module_names
    spec = None if module in sys.builtin_module_names or module == "__main__" else importlib.util.find_spec(module)
    origin = (spec and spec.origin) or ""
    is_in_the_library = origin.startswith(sysconfig.get_path("stdlib")) and "-packages" not in origin
    return module in sys.builtin_module_names or is_in_the_library
