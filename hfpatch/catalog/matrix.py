"""Reads and validates compat_matrix.yaml."""

from __future__ import annotations

import functools
import os
import re
from typing import Any, NamedTuple

import yaml
from packaging.version import Version

from hfpatch.catalog.entries import ADVISORY, KINDS, Combination, Entry, MatrixError
from hfpatch.catalog.versions import Range

FILE_NAME = "compat_matrix.yaml"

_ID = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
_TEXT_FIELDS = ("id", "folder", "kind", "module")
_OPTIONAL_TEXT_FIELDS = ("consumer", "pin")


class Matrix(NamedTuple):
    oldest: dict[str, Version]
    patches: tuple[Entry, ...]
    advisories: tuple[Entry, ...]
    broken: dict[str, str]  # the name of each entry that was left out, and why
    stacks: dict[str, Any]  # only the project's own sessions read these


def parse_matrix(text: str | bytes) -> Matrix:
    try:
        # The base loader makes only strings, lists and dicts, so 3.10 does not become 3.1.
        document = yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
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
    if fields.get("mismatch", "true") != "true":
        raise ValueError("'mismatch' is either true or left out")
    if not _ID.fullmatch(fields["id"]) or fields["id"] in KINDS:
        raise ValueError("an id is lower-case words joined by hyphens, and is not the name of a kind")
    if fields["kind"] not in kinds:
        raise ValueError(f"the kind {fields['kind']!r} is not one of {', '.join(kinds)}")
    if fields["module"].partition(".")[0] not in packages:
        raise ValueError(f"the module {fields['module']!r} is not in {', '.join(packages)}")
    return Entry(
        **{name: fields[name] for name in texts},
        affects=_combinations(fields.get("affects"), packages),
        mismatch="mismatch" in fields,
    )


def _combinations(listed: object, packages: dict[str, Version]) -> tuple[Combination, ...]:
    if not listed or not isinstance(listed, list) or not all(each and isinstance(each, dict) for each in listed):
        raise ValueError("'affects' is not a list of mappings from package to range")
    for name in (name for each in listed for name in each):
        if name not in packages:
            raise ValueError(f"the package {name!r} is not one of {', '.join(packages)}")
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
