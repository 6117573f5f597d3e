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
    def __init__(self, entry: Entry, rank: int, parts: dict[str, tuple[str, ...] | None]) -> None:
        self.entry = entry
        self.rank = rank  # its place in the matrix
        # For "apply", and for "detect" if the patch has one: the functions whose first call it can wait for.
        # None if it changes what code sees before any call, and must be loaded at once.
        self.parts = parts


@functools.lru_cache(maxsize=None)
def rows_of(library: str) -> list[Row]:
    """The patches and advisories whose `module` is this library's."""
    rows = importlib.import_module(f"{index.__name__}.{library.replace('-', '_')}").ROWS
    return [
        Row(Entry(name, folder, kind, module, _combinations(affects), *more), rank, parts)
        for rank, name, folder, kind, module, affects, *more, parts in rows
    ]


def all_rows() -> list[Row]:
    return sorted((row for library in index.COMPANIONS for row in rows_of(library)), key=lambda row: row.rank)


@functools.lru_cache(maxsize=None)
def _combinations(affects: tuple[tuple[tuple[str, Any], ...], ...]) -> tuple[dict[str, Range], ...]:
    return tuple([{name: Range(*fields) for name, fields in each} for each in affects])
