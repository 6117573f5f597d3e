"""Reads and validates compat_matrix.yaml."""

from __future__ import annotations

import functools
import os
import re
from typing import Any, Dict, NamedTuple

import yaml
from packaging.version import Version

from hfpatch._versions import Range

KINDS = ("crash", "wrong-result", "opt-in")
ADVISORY = "advisory"
MISMATCHES = "mismatches"  # the area of faults between releases that do not fit together
FILE_NAME = "compat_matrix.yaml"

Combination = Dict[str, Range]

_ID = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
_TEXT_FIELDS = ("id", "area", "kind", "module", "summary", "remedy")
_OPTIONAL_TEXT_FIELDS = ("consumer", "pin")
_LIST_FIELDS = ("upstream", "errors", "frames")


class MatrixError(ValueError):
    pass


class Entry(NamedTuple):
    """A known bug: a patch, or an advisory where there is none."""

    id: str
    area: str
    kind: str
    module: str
    summary: str
    remedy: str
    affects: tuple[Combination, ...]
    upstream: tuple[str, ...]
    errors: tuple[str, ...]
    frames: tuple[str, ...] = ()  # for errors with other causes too: a traceback must have all that one of these names
    consumer: str = ""  # a module whose import needs the patch, which waits until that import begins
    pin: str = ""  # for an advisory, the smallest change that removes the fault

    def __hash__(self) -> int:
        return hash(self.id)

    @property
    def path(self) -> str:
        """Its module below hfpatch.patches and hfpatch.probes."""
        return f"{self.area}.{self.id.replace('-', '_')}"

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


class Matrix(NamedTuple):
    oldest: dict[str, Version]
    patches: tuple[Entry, ...]
    advisories: tuple[Entry, ...]
    broken: dict[str, str]  # the name of each entry that was left out, and why
    stacks: dict[str, Any]  # only the project's own sessions read these


def _plain_data(text: str | bytes) -> Any:
    """Only strings, lists and dicts, so 3.10 does not become 3.1. And faster than yaml.load, since every job pays."""
    parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)(text)
    open_ones: list[list[Any]] = [[]]
    for event in iter(parser.get_event, None):
        kind = type(event)
        if kind is yaml.ScalarEvent:
            open_ones[-1].append(event.value)
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            open_ones.append([])
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            items = open_ones.pop()
            open_ones[-1].append(items if kind is yaml.SequenceEndEvent else dict(zip(items[::2], items[1::2])))
        elif kind is yaml.AliasEvent:
            raise yaml.YAMLError("aliases are not supported")
    return next(iter(open_ones[0]), None)


def parse(text: str | bytes) -> Matrix:
    try:
        document = _plain_data(text)
    except (yaml.YAMLError, TypeError) as error:
        raise MatrixError(f"{FILE_NAME} is not valid YAML: {' '.join(str(error).split())}") from error
    for section, shape in (("oldest", dict), ("patches", list)):
        if not isinstance(document, dict) or not isinstance(document.get(section), shape):
            raise MatrixError(f"{FILE_NAME} has no {section!r} {shape.__name__}")
    try:
        oldest = {package: Version(str(version)) for package, version in document["oldest"].items()}
    except ValueError as error:
        raise MatrixError(f"{FILE_NAME}, 'oldest': {error}") from error

    entries: dict[str, Entry] = {}
    broken: dict[str, str] = {}
    for section, kinds in (("patches", KINDS), ("advisories", (ADVISORY,))):
        for position, fields in enumerate(document.get(section) or (), 1):
            name = str((isinstance(fields, dict) and fields.get("id")) or f"{section} #{position}")
            try:
                if name in entries or name in broken:
                    entries.pop(name, None)
                    raise ValueError("the id is used twice")
                entries[name] = _entry(fields, kinds, oldest)
            except ValueError as error:
                broken[name] = f"{FILE_NAME}, entry {name}: {error}"
    patches = tuple(entry for entry in entries.values() if entry.kind != ADVISORY)
    advisories = tuple(entry for entry in entries.values() if entry.kind == ADVISORY)
    return Matrix(oldest, patches, advisories, broken, document.get("stacks", {}))


def _entry(fields: object, kinds: tuple[str, ...], packages: dict[str, Version]) -> Entry:
    if not isinstance(fields, dict):
        raise ValueError("it is not a mapping")
    for name in fields:
        if name not in Entry._fields:
            raise ValueError(f"unknown field {name!r}")
    texts = (*_TEXT_FIELDS, *(name for name in _OPTIONAL_TEXT_FIELDS if name in fields))
    for name in texts:
        if not fields.get(name) or not isinstance(fields[name], str):
            raise ValueError(f"{name!r} is missing or is not text")
    lists = {name: fields.get(name, []) for name in _LIST_FIELDS}
    for name, items in lists.items():
        if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
            raise ValueError(f"{name!r} is not a list of texts")
    if not _ID.fullmatch(fields["id"]) or fields["id"] in KINDS:
        raise ValueError("an id is lower-case words joined by hyphens, and is not the name of a kind")
    if fields["kind"] not in kinds:
        raise ValueError(f"the kind {fields['kind']!r} is not one of {', '.join(kinds)}")
    if fields["module"].partition(".")[0] not in packages:
        raise ValueError(f"the module {fields['module']!r} is not in {', '.join(packages)}")
    return Entry(
        **{name: fields[name] for name in texts},
        affects=_combinations(fields.get("affects"), packages),
        upstream=tuple(lists["upstream"]),
        errors=tuple(lists["errors"]),
        frames=tuple(lists["frames"]),
    )


def _combinations(listed: object, packages: dict[str, Version]) -> tuple[Combination, ...]:
    if not listed or not isinstance(listed, list) or not all(each and isinstance(each, dict) for each in listed):
        raise ValueError("'affects' is not a list of mappings from package to range")
    for name in (name for each in listed for name in each):
        if name not in packages:
            raise ValueError(f"the package {name!r} is not one of {', '.join(packages)}")
    return tuple({name: Range.parse(str(text)) for name, text in each.items()} for each in listed)


@functools.lru_cache(maxsize=None)
def load() -> Matrix:
    """The copy inside the package, or in a checkout the one beside it."""
    package = os.path.dirname(__file__)
    loader: Any = __spec__.loader  # reads from a zip file too
    failures = []
    for folder in (package, os.path.dirname(package)):
        try:
            return parse(loader.get_data(os.path.join(folder, FILE_NAME)))
        except OSError as error:
            failures.append(error)
    raise MatrixError(f"{FILE_NAME} cannot be read: {failures[0]}")
