"""What the sweep found, as kept in results/sweep.json: for each release, one letter for each bug."""

from __future__ import annotations

import functools
import json
from typing import Any, Mapping, NamedTuple

from packaging.version import Version

from hfpatch.catalog.entries import Entry
from hfpatch.catalog.matrix import load_matrix
from lab import catalogue
from lab.cache import CHECKOUT
from lab.environments import stacks
from lab.environments.stacks import Stack

FILE = CHECKOUT / "lab" / "results" / "sweep.json"

FIXED = "c"  # for an advisory: present
ABSENT = "."
SURPRISE = "!"  # the matrix was wrong, a probe could not run, or a patch did not fix
NOT_RUN = "?"


class Finding(NamedTuple):
    pins: dict[str, str]
    marks: dict[str, str]  # by id


def swept_entries() -> list[Entry]:
    """The sweep pairs releases of one time, so it cannot meet a mismatch."""
    matrix = load_matrix()
    return [entry for entry in (*matrix.patches, *matrix.advisories) if not entry.mismatch]


def swept_along(entry: Entry) -> list[str]:
    """Not along a package that only has to be installed, or whose stacks lack the entry's own library."""
    bounded = [name for each in entry.affects for name, span in each.items() if span.first or span.fixed]
    own, libraries = entry.packages[0], load_matrix().libraries
    lack_it = [name for name, each in libraries.items() if each.companions and own not in each.companions]
    return list(dict.fromkeys([own, *(name for name in bounded if name not in lack_it)]))


@functools.lru_cache(maxsize=None)
def stack_at(package: str, release: str) -> Stack:
    """Beside companions of its own time. What has no row in `libraries` is taken from the range that names it."""
    spans = (each for entry in swept_entries() for each in entry.affects if package in each)
    limits = {name: span for each in spans for name, span in each.items() if name not in load_matrix().libraries}
    try:
        return stacks.around(package, release, limits)
    except stacks.Unfit:  # this release forbids it
        return stacks.around(package, release)


def load() -> dict[str, dict[str, Finding]]:
    """Package -> release -> what was found there."""
    document = json.loads(FILE.read_text()) if FILE.exists() else {"ids": [], "releases": []}
    found: dict[str, dict[str, Finding]] = {}
    for package, pins, marks in document["releases"]:
        known = {name: mark for name, mark in zip(document["ids"], marks) if mark != NOT_RUN}
        found.setdefault(package, {})[pins[package]] = Finding(pins, known)
    return found


def measured_on() -> str:
    return json.loads(FILE.read_text())["catalogue"]


def record(swept: Mapping[tuple[str, str], tuple[Stack, Mapping[str, Any]]], partial: bool) -> None:
    """A sweep of some ids keeps what is known of the others."""
    found, anew = load() if partial else {}, {name for _, results in swept.values() for name in results}
    for finding in (each for by_release in found.values() for each in by_release.values()):
        for name in anew & finding.marks.keys():
            del finding.marks[name]
    for (package, release), (stack, results) in swept.items():
        marks = {
            name: SURPRISE if result["faults"] else FIXED if result["verdict"] == "bug" else ABSENT
            for name, result in results.items()
        }
        earlier = found.setdefault(package, {}).get(release)
        found[package][release] = Finding(dict(stack.pins), {**(earlier.marks if earlier else {}), **marks})
    rows = [(name, each[release]) for name, each in found.items() for release in sorted(each, key=Version)]
    ids = list(dict.fromkeys(name for _, finding in rows for name in finding.marks))
    lines = [
        json.dumps([name, pins, "".join(marks.get(each, NOT_RUN) for each in ids)]) for name, (pins, marks) in rows
    ]
    head = f'"catalogue": "{catalogue.present()}",\n"ids": {json.dumps(ids, indent=1)}'
    FILE.write_text(f'{{\n{head},\n"releases": [\n ' + ",\n ".join(lines) + "\n]\n}\n")
