"""The releases that lack a module: it came later, or has gone. `python -m lab api` writes modules.json.

That reads `{library: {range: "module module"}}`. It leaves out what is missing only along with its package.
"""

from __future__ import annotations

import functools
import json
import pkgutil

from packaging.version import Version

from hfpatch.catalog.releases import load_releases
from hfpatch.catalog.versions import Range, parsed


def releases_without(module: str) -> list[Range]:
    """The latest first."""
    library, _, inner = module.partition(".")
    rows = _table().get(library, {})
    return sorted((Range.parse(span) for span in rows if f" {inner} " in f" {rows[span]} "), reverse=True)


@functools.lru_cache(maxsize=None)
def added_in(module: str) -> Version | None:
    """If that was after the oldest release that hfpatch supports."""
    return next((span.fixed for span in releases_without(module) if not span.first), None)


def nearest_pin(library: str, first: Version) -> str:
    """The last release of that series. Given only a lower bound, pip takes the newest, which seldom fits the rest."""
    kept = (parsed(name) for name, release in load_releases()[library].items() if not release.yanked)
    series = (each for each in kept if each.release[:2] == first.release[:2])
    return f"{library}=={max((first, *series))}"


@functools.lru_cache(maxsize=None)
def _table() -> dict[str, dict[str, str]]:
    return json.loads(pkgutil.get_data("hfpatch.catalog", "modules.json") or b"")
