"""The smallest change of one pin that takes a mismatch out of a stack."""

from __future__ import annotations

import datetime
import re
from itertools import islice
from typing import Iterator, NamedTuple

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from hfpatch.catalog import gate
from hfpatch.catalog.entries import Entry
from hfpatch.catalog.matrix import load_matrix
from hfpatch.catalog.releases import load_releases, releases_as_of
from hfpatch.project import resolve
from hfpatch.project.model import Pin
from hfpatch.project.resolve import Stack

_MOST_TRIED = 12  # releases of each package
_WITH_PYTHON = ("setuptools",)  # files seldom name it, and a pin is still the way out


class Change(NamedTuple):
    package: str
    version: str
    pin: str


def has(stack: Stack, entry: Entry) -> bool:
    return gate.affected(entry, stack.versions, load_matrix().oldest, explain=False).state != "not-needed"


def pin_for(stack: Stack, entry: Entry) -> str:
    change = _smallest_change(stack, entry) if entry.mismatch and not entry.pin else None
    return change.pin if change else entry.pin


def _smallest_change(stack: Stack, entry: Entry) -> Change | None:
    """A floating package moves before a pinned one, torch last, and then whichever moves the fewest days."""
    matrix = load_matrix()
    # It should not trade one crash for another.
    absent = [
        each
        for each in (*matrix.patches, *matrix.advisories)
        if each.mismatch and each.id not in matrix.uses and not has(stack, each)
    ]
    ranked = []
    if missing := [name for name in entry.packages if name not in stack.choices and name in _WITH_PYTHON]:
        stack = resolve.install([*stack.pins, Pin(missing[0], SpecifierSet(), "")], stack.python, stack.complete)
    for package in (name for name in entry.packages if name in stack.versions):
        for days, change in islice(_ways_out(stack, entry, package), _MOST_TRIED):
            changed = _with(stack, change)
            new = [each for each in absent if each.kind != "wrong-result" and has(changed, each)]
            if not has(changed, entry) and _obstacles(changed) <= _obstacles(stack):
                pinned = not stack.choices[package].assumed
                ranked.append((any(each.pin for each in new), pinned, len(new), package == "torch", days, change))
                if not new:
                    break
    return min(ranked)[-1] if ranked else None


def _obstacles(stack: Stack) -> int:
    return len(resolve.unmet(stack)) + len(resolve.without_wheels(stack))


def _ways_out(stack: Stack, entry: Entry, package: str) -> Iterator[tuple[int, Change]]:
    """The releases of one package that lack the bug, nearest first."""
    known, now = load_releases()[package], stack.versions[package]
    here = resolve.release_of(package, now)
    today = datetime.date.fromisoformat(here.day if here else releases_as_of())
    names, oldest = list(known), load_matrix().oldest
    position = sum(Version(name) < Version(now) for name in names)
    for at in sorted(range(len(names)), key=lambda at: abs(at - position)):
        version, release = names[at], known[names[at]]
        if (
            release.yanked
            or not resolve.installs_on(release, stack.python)
            or Version(version) < oldest.get(package, Version("0"))
        ):
            continue
        if gate.affected(entry, {**stack.versions, package: version}, oldest, explain=False).state == "not-needed":
            # An upper limit is enough on the way down. On the way up, a lower one would float to the newest.
            down = Version(version) < Version(now) and at + 1 < len(names)
            pin = f"{package}<{re.sub(r'([.]0)+$', '', names[at + 1])}" if down else f"{package}=={version}"
            yield abs((datetime.date.fromisoformat(release.day) - today).days), Change(package, version, pin)


def _with(stack: Stack, change: Change) -> Stack:
    pins = [pin for pin in stack.pins if pin.name != change.package]
    pins.append(Pin(change.package, SpecifierSet(f"=={change.version}"), "the change"))
    return resolve.install(pins, stack.python, stack.complete)
