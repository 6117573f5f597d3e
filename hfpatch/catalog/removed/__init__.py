"""The names that later releases have removed. `python -m lab api` writes one file for each library.

A file reads `{module: {range: "name name>home Class.member Class(argument=)"}}`. The range holds the releases that
lack the name. `home` is the module that defines it, followed by `:other` if it has another name there.
"""

from __future__ import annotations

import functools
import json
import pkgutil
from typing import NamedTuple

from packaging.version import Version

from hfpatch.catalog.versions import Range

LIBRARIES = ("transformers", "accelerate", "peft")


class Removal(NamedTuple):
    module: str
    name: str
    span: Range
    home: str

    @property
    def library(self) -> str:
        return self.module.partition(".")[0]


@functools.lru_cache(maxsize=None)
def table(library: str) -> dict[str, dict[str, str]]:
    return json.loads(pkgutil.get_data(__name__, f"{library}.json") or b"") if library in LIBRARIES else {}


@functools.lru_cache(maxsize=None)
def removals(module: str) -> list[Removal]:
    rows = table(module.partition(".")[0]).get(module, {})
    return [
        Removal(module, name, Range.parse(span), home)
        for span, names in rows.items()
        for name, _, home in (each.partition(">") for each in names.split())
    ]


@functools.lru_cache(maxsize=None)
def missed(module: str, written_for: Version, installed: Version) -> dict[str, str]:
    """The names that have gone between these two releases, each with its home or ""."""
    gone = (each for each in removals(module) if each.span.holds(installed))
    return {each.name: each.home for each in gone if each.span.first and written_for < each.span.first}
