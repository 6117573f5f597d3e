"""Reads known.yaml: which package provides a module, and what libraries need without declaring it."""

from __future__ import annotations

import functools
import pkgutil
from typing import Any, NamedTuple

import yaml

from hfpatch.catalog.entries import Entry
from hfpatch.catalog.releases import load_releases
from hfpatch.catalog.versions import Range
from hfpatch.project.model import name_of


class Need(NamedTuple):
    requirement: str
    why: str
    stacks: Entry  # those that have the need
    uses: list[str]  # if there are any, the code must also use one of these names
    if_no_code: bool


@functools.lru_cache(maxsize=None)
def _document() -> dict[str, Any]:
    return yaml.load(pkgutil.get_data(__package__, "known.yaml") or b"", yaml.BaseLoader)


@functools.lru_cache(maxsize=None)
def providers() -> dict[str, list[str]]:
    """By module: the packages that hold it. The first is the one to add."""
    plain = {module: [name_of(module)] for module in _document()["named_as_their_package"].split()}
    return {**plain, **{module: names.split() for module, names in _document()["named_otherwise"].items()}}


@functools.lru_cache(maxsize=None)
def distributions() -> frozenset[str]:
    """Those that are the same project under this name in conda and on PyPI."""
    return frozenset(load_releases()).union(*providers().values())


def needs() -> list[Need]:
    def stacks(row: dict[str, Any]) -> Entry:
        affects = tuple({name: Range.parse(text) for name, text in each.items()} for each in row["beside"])
        return Entry(row["add"], folder="", kind="", module="", affects=affects)

    return [
        Need(row["add"], row["why"], stacks(row), row.get("uses", []), "if_no_code" in row)
        for row in _document()["needs"]
    ]
