"""Reads the index, which `python -m lab docs` compiles from the matrix. A job reads nothing else of the catalogue."""

from __future__ import annotations

import functools
import importlib
from typing import Any

from packaging.version import Version

from hfpatch.catalog import index
from hfpatch.catalog.entries import Entry
from hfpatch.catalog.versions import Range, parsed

OLDEST: dict[str, Version] = {name: parsed(version) for name, version in index.OLDEST.items()}


class Row:
    def __init__(self, entry: Entry, awaits: bool, parts: dict[str, tuple[str, ...] | None]) -> None:
        self.entry = entry
        self.awaits = awaits  # its targets may be imported later, or never
        # For "apply", and for "detect" if the patch has one: the functions whose first call it can wait for.
        # None if it changes what code sees before any call, and must be loaded at once.
        self.parts = parts


@functools.lru_cache(maxsize=None)
def rows_of(library: str) -> list[Row]:
    """The patches and advisories whose `module` is this library's."""
    rows = importlib.import_module(f"{index.__name__}.{library.replace('-', '_')}").ROWS
    return [
        Row(Entry(name, folder, kind, module, _combinations(affects), *more), awaits, parts)
        for name, folder, kind, module, affects, *more, awaits, parts in rows
    ]


def all_rows() -> list[Row]:
    return [row for library in index.COMPANIONS for row in rows_of(library)]


@functools.lru_cache(maxsize=None)
def _combinations(affects: tuple[tuple[tuple[str, Any], ...], ...]) -> tuple[dict[str, Range], ...]:
    return tuple([{name: Range(*fields) for name, fields in each} for each in affects])
