"""The published releases that the matrix has met, and what each asks for. The sweep writes releases.json."""

from __future__ import annotations

import functools
import json
import os
from typing import Any, NamedTuple

RELEASES_FILE = os.path.join(os.path.dirname(__file__), "releases.json")


class Release(NamedTuple):
    day: str
    python: str  # its Requires-Python
    wheels: list[str]  # the Pythons that it was built for, if it is not built for all
    requires: dict[str, str]  # only the packages in this file
    accepts: dict[str, str]  # its `torch` extra, which pip does not enforce
    yanked: bool


@functools.lru_cache(maxsize=None)
def load_releases() -> dict[str, dict[str, Release]]:
    """Package -> version -> release, oldest version first."""
    loader: Any = __spec__.loader  # reads from a zip file too
    document = json.loads(loader.get_data(RELEASES_FILE))
    return {name: {version: Release(*row) for version, row in rows.items()} for name, rows in document.items()}


def releases_as_of() -> str:
    """The day of the newest release that is known."""
    return max(release.day for releases in load_releases().values() for release in releases.values())


@functools.lru_cache(maxsize=None)
def resolved_packages() -> tuple[str, ...]:
    """All that the matrix names. Whichever asks for another comes before it, as in pip."""
    from hfpatch.catalog.matrix import load_matrix  # a job reads the releases, and no YAML

    matrix, known = load_matrix(), load_releases()

    def asked_for(name: str) -> set[str]:
        newest = list(known[name].values())[-1]
        return {name}.union(*map(asked_for, {*newest.requires, *newest.accepts} & known.keys() - {name}))

    named = [*matrix.judged, *matrix.libraries]
    return tuple(sorted(filter(known.__contains__, dict.fromkeys(named)), key=lambda name: -len(asked_for(name))))
