"""The names that later releases have removed. `python -m lab api` writes one file for each library.

A file reads `{module: {range: "name name>home Class.member Class(argument=)"}}`. The range holds the releases that
lack the name. `home` is the module that defines it, with `:other` if it has another name there; or it is the patch
that serves it, if that is not the library's `-keeps-old-names`. A row may end with the two marks below.
"""

from __future__ import annotations

import functools
import json
import pkgutil
from typing import Iterator, NamedTuple

from packaging.version import Version

from hfpatch.catalog.releases import load_releases
from hfpatch.catalog.versions import Range, parsed

LIBRARIES = ("transformers", "accelerate", "peft", "huggingface_hub", "diffusers", "datasets", "trl")  # as imported
TELLING = "*"  # a member whose name nothing else has, so that it can be recognised on any object
LOST = "!"  # hfpatch does not bring it back


class Removal(NamedTuple):
    module: str
    name: str
    span: Range
    home: str
    is_telling: bool
    comes_back: bool

    @property
    def library(self) -> str:
        """Its distribution."""
        return self.module.partition(".")[0].replace("_", "-")

    @property
    def is_argument(self) -> bool:
        """Its patch is on by default."""
        return "(" in self.name

    @property
    def patch(self) -> str:
        return "" if not self.comes_back else self.home if "-" in self.home else f"{self.library}-keeps-old-names"

    @property
    def label(self) -> str:
        return self.name if self.is_argument or "." in self.name else f"{self.module}.{self.name}"


def release_before(library: str, span: Range) -> str:
    """The last one that still had it."""
    return [each for each in load_releases()[library] if span.first and parsed(each) < span.first][-1]


@functools.lru_cache(maxsize=None)
def table(library: str) -> dict[str, dict[str, str]]:
    return json.loads(pkgutil.get_data(__name__, f"{library}.json") or b"") if library in LIBRARIES else {}


@functools.lru_cache(maxsize=None)
def removals(module: str) -> list[Removal]:
    return [
        Removal(module, name, Range.parse(span), home, TELLING in row, LOST not in row)
        for span, rows in table(module.partition(".")[0]).get(module, {}).items()
        for row in rows.split()
        for name, _, home in [row.rstrip(TELLING + LOST).partition(">")]
    ]


def mentioning(text: str) -> Iterator[Removal]:
    """Those whose name has this text in it, from every module."""
    for library in LIBRARIES:
        for module, rows in table(library).items():
            if any(text in names for names in rows.values()):
                yield from (each for each in removals(module) if text in each.name)


def of_module(module: str, span: Range) -> Removal:
    """For a module that has gone as a whole. It comes back if one of its names does."""
    back = (each for each in removals(module) if each.comes_back and each.name.isidentifier())
    home = next((each.patch for each in back if each.span.end == span.end), "")
    return Removal(module, "", span, home, False, bool(home))


@functools.lru_cache(maxsize=None)
def missed(module: str, written_for: Version, installed: Version) -> dict[str, str]:
    """The names that have gone between these two releases, each with its home or ""."""
    gone = (each for each in removals(module) if each.span.holds(installed))
    return {each.name: each.home for each in gone if each.span.first and written_for < each.span.first}
