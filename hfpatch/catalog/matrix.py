"""Reads and validates compat_matrix.yaml."""

from __future__ import annotations

import functools
import os
import re
from typing import Any, NamedTuple

import yaml
from packaging.version import Version

from hfpatch.catalog.entries import ADVISORY, KINDS, Combination, Entry, MatrixError
from hfpatch.catalog.problems import CAUSE, Problem
from hfpatch.catalog.versions import Range

FILE_NAME = "compat_matrix.yaml"

_ID = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
_TEXT_FIELDS = ("id", "folder", "kind", "module")
_OPTIONAL_TEXT_FIELDS = ("consumer", "pin")
_FLAGS = ("mismatch", "rolling", "by_id_only")
_FOR_COMMANDS = ("stops", "stops_beside", "uses", "since")  # no job needs these, so an Entry lacks them


class Library(NamedTuple):
    """A distribution."""

    modules: tuple[str, ...] = ()  # the top-level modules whose import wakes hfpatch; none if it is not patched
    oldest: str = ""  # the oldest release that is supported
    companions: tuple[str, ...] = ()  # used with it: the lab installs them as of its date, and they share one notice
    known_from: str = ""  # the oldest release that `check` knows, if that is not `oldest`
    sampled_below: str = ""  # the sweep takes the ends of each minor series below this, and then only the newest
    bugs_from: str = ""  # an older release lacks the features that the bugs are in, and `check` does not judge it
    leaf: bool = False  # it requires none of the others
    silent: bool = False  # its patches are not announced: nearly every job imports it, and few need them


class Stop(NamedTuple):
    """What a bug keeps from starting."""

    what: str
    beside: tuple[Combination, ...]  # only where one of these holds too, if there are any


class Matrix(NamedTuple):
    libraries: dict[str, Library]
    oldest: dict[str, Version]
    patches: tuple[Entry, ...]
    problems: tuple[Problem, ...]
    broken: dict[str, str]  # the name of each entry that was left out, and why
    stacks: dict[str, Any]  # only the project's own sessions read these
    stops: dict[str, Stop]  # by id
    uses: dict[str, list[str]]  # by id: only code that uses one of these names meets the bug
    since: dict[str, str]  # by id: the first release of hfpatch that fixes it as this one does

    @property
    def advisories(self) -> tuple[Problem, ...]:
        return tuple(each for each in self.problems if each.kind == ADVISORY)

    @property
    def causes(self) -> tuple[Problem, ...]:
        return tuple(each for each in self.problems if each.kind == CAUSE)

    @property
    def patched(self) -> list[str]:
        return [name for name, library in self.libraries.items() if library.modules]

    @property
    def judged(self) -> list[str]:
        """The distributions whose version decides anything."""
        named = (package for entry in (*self.patches, *self.advisories) for package in entry.packages)
        return list(dict.fromkeys([*self.oldest, *named]))


def parse_matrix(text: str | bytes) -> Matrix:
    try:
        # The base loader makes only strings, lists and dicts, so 3.10 does not become 3.1.
        document = yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    except (yaml.YAMLError, TypeError) as error:
        raise MatrixError(f"{FILE_NAME} is not valid YAML: {' '.join(str(error).split())}") from error
    for section, shape in (("libraries", dict), ("patches", list)):
        if not isinstance(document, dict) or not isinstance(document.get(section), shape):
            raise MatrixError(f"{FILE_NAME} has no {section!r} {shape.__name__}")
    try:
        libraries = {name: _library(name, fields) for name, fields in document["libraries"].items()}
        oldest = {name: Version(library.oldest) for name, library in libraries.items() if library.oldest}
    except ValueError as error:
        raise MatrixError(f"{FILE_NAME}, 'libraries': {error}") from error
    modules = [module for library in libraries.values() for module in library.modules]

    entries: dict[str, Entry] = {}
    broken: dict[str, str] = {}
    stops: dict[str, Stop] = {}
    uses: dict[str, list[str]] = {}
    since: dict[str, str] = {}
    for section in ("patches", "problems"):
        for position, fields in enumerate(document.get(section) or (), 1):
            name = str((isinstance(fields, dict) and fields.get("id")) or f"{section} #{position}")
            try:
                if name in entries or name in broken:
                    entries.pop(name, None)
                    raise ValueError("the id is used twice")
                entry = _entry(fields, KINDS, modules) if section == "patches" else _problem(fields, modules)
                if "stops" in fields:
                    beside = _combinations(fields["stops_beside"]) if "stops_beside" in fields else ()
                    stops[name] = Stop(str(fields["stops"]), beside)
                if "since" in fields:
                    since[name] = str(fields["since"])
                if "uses" in fields and section == "patches":
                    uses[name] = str(fields["uses"]).split()
                entries[name] = entry
            except ValueError as error:
                broken[name] = f"{FILE_NAME}, entry {name}: {error}"
    patches = tuple(entry for entry in entries.values() if not isinstance(entry, Problem))
    problems = tuple(entry for entry in entries.values() if isinstance(entry, Problem))
    return Matrix(libraries, oldest, patches, problems, broken, document.get("stacks", {}), stops, uses, since)


def _library(name: str, fields: object) -> Library:
    if not isinstance(fields, dict):
        raise ValueError(f"{name} is not a mapping")
    values: dict[str, Any] = {}
    for field, value in fields.items():
        shape: Any = type(Library._field_defaults.get(field))
        if not isinstance(value, {tuple: list, str: str, bool: str}.get(shape, ())):
            raise ValueError(f"{name} has an unknown or malformed field {field!r}")
        values[field] = value == "true" if shape is bool else shape(value)
    return Library(**values)


def _problem(fields: object, modules: list[str]) -> Problem:
    if not isinstance(fields, dict) or "folder" in fields:
        return Problem.of(_entry(fields, (ADVISORY,), modules), {})
    if wrong := (fields.keys() - {"uses", "errors", "frames", "caution", "added_for", "remedy"}) ^ {
        "id",
        "summary",
        "pin",
        "affects",
    }:
        raise ValueError(f"the field {min(wrong)!r} is unknown or missing")
    return Problem.of(Entry(fields["id"], "", CAUSE, "", _combinations(fields["affects"]), pin=fields["pin"]), fields)


def _entry(fields: object, kinds: tuple[str, ...], modules: list[str]) -> Entry:
    if not isinstance(fields, dict):
        raise ValueError("it is not a mapping")
    for name in fields:
        if name not in (*Entry._fields, *_FOR_COMMANDS):
            raise ValueError(f"unknown field {name!r}")
    texts = (*_TEXT_FIELDS, *(name for name in _OPTIONAL_TEXT_FIELDS if name in fields))
    for name in texts:
        if not fields.get(name) or not isinstance(fields[name], str):
            raise ValueError(f"{name!r} is missing or is not text")
    for name in _FLAGS:
        if fields.get(name, "true") != "true":
            raise ValueError(f"{name!r} is either true or left out")
    if not _ID.fullmatch(fields["id"]) or fields["id"] in KINDS:
        raise ValueError("an id is lower-case words joined by hyphens, and is not the name of a kind")
    if fields["kind"] not in kinds:
        raise ValueError(f"the kind {fields['kind']!r} is not one of {', '.join(kinds)}")
    if fields["module"].partition(".")[0] not in modules:
        raise ValueError(f"the module {fields['module']!r} is not in {', '.join(modules)}")
    values = {**{name: fields[name] for name in texts}, **{name: name in fields for name in _FLAGS}}
    return Entry(**values, affects=_combinations(fields.get("affects")))


def _combinations(listed: object) -> tuple[Combination, ...]:
    if not listed or not isinstance(listed, list) or not all(each and isinstance(each, dict) for each in listed):
        raise ValueError("'affects' is not a list of mappings from package to range")
    for name in (name for each in listed for name in each):
        if not _ID.fullmatch(name):
            raise ValueError(f"the package {name!r} is not a distribution's name in lower case with hyphens")
    return tuple({name: Range.parse(str(text)) for name, text in each.items()} for each in listed)


@functools.lru_cache(maxsize=None)
def load_matrix() -> Matrix:
    """The copy inside the package, or in a checkout the one beside it."""
    package = os.path.dirname(os.path.dirname(__file__))
    loader: Any = __spec__.loader  # reads from a zip file too
    failures = []
    for folder in (package, os.path.dirname(package)):
        try:
            return parse_matrix(loader.get_data(os.path.join(folder, FILE_NAME)))
        except OSError as error:
            failures.append(error)
    raise MatrixError(f"{FILE_NAME} cannot be read: {failures[0]}")
