"""The releases at which a range can be wrong."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import NamedTuple

from packaging.requirements import Requirement
from packaging.version import Version

from hfpatch.catalog import gate
from hfpatch.catalog.entries import Combination, Entry
from hfpatch.catalog.matrix import load_matrix
from lab.environments import releases, stacks
from lab.environments.stacks import Stack


class Edge(NamedTuple):
    """A release at the end of a range or just outside it, and a stack in which the rest of the combination holds."""

    package: str
    combination: Combination
    stack: Stack

    def is_met_by(self, stack: Stack) -> bool:
        versions, others = stack.versions, {k: v for k, v in self.combination.items() if k != self.package}
        return versions.get(self.package) == self.stack.versions[self.package] and all(
            span.holds(Version(versions[name])) if name in versions else span.absent for name, span in others.items()
        )


@functools.lru_cache(maxsize=None)
def edges_of(entry: Entry) -> list[Edge]:
    """For each range: the first and last affected release, the one before, and the first fixed one."""
    found, top_module = [], entry.module.partition(".")[0]
    for written in entry.affects:
        # A mismatch between two neighbours is met through the library that imports them.
        [library] = [name for name, row in load_matrix().libraries.items() if top_module in row.modules]
        combination = {**written, library: releases.ANY} if entry.pin and library not in written else written
        for package, span in written.items():
            if span.absent:
                continue
            for bound in filter(None, (span.first, span.fixed)):
                if bound not in map(Version, releases.within(package)):
                    raise ValueError(f"{entry.id}: {package} {bound} is not a known release")
            known = stacks.TORCHES if package == "torch" else releases.within(package)
            inside = [position for position, release in enumerate(known) if span.holds(Version(release))]

            first_fitting = functools.partial(_first_fitting, entry, package, known, combination)
            if not first_fitting(inside):
                raise ValueError(f"{entry.id}: no stack that can be installed lies in {entry.required}")
            # Of a mismatch only the bounds are tried here. The grid covers what lies far from them.
            if span.first or len(combination) == 1 or not entry.mismatch:
                found += first_fitting([inside[0] - 1]) + first_fitting(inside)
            if span.fixed or len(combination) == 1:  # the newest release does not run beside an old companion
                found += first_fitting(inside[::-1]) + first_fitting([inside[-1] + 1])
    return found


def edges(entry: Entry) -> list[Stack]:
    """The stacks at its edges. For an advisory, also one with its pin."""
    found = [edge.stack for edge in edges_of(entry)]
    if entry.pin:
        found.append(with_its_pin(entry, next(stack for stack in found if claimed(entry, stack))))
    return list(dict.fromkeys(found))


def with_its_pin(advisory: Entry, stack: Stack) -> Stack:
    for pin in map(Requirement, advisory.pin.split()):
        if pin.name in stack.versions and stack.versions[pin.name] not in pin.specifier:
            [bound] = pin.specifier
            older = list(pin.specifier.filter(releases.within(pin.name)))
            stack = stack.repinned(pin.name, older[-1] if bound.operator == "<" else bound.version)
    return stack


def _first_fitting(
    entry: Entry, package: str, known: list[str], combination: Combination, positions: Sequence[int]
) -> list[Edge]:
    for release in (known[position] for position in positions if 0 <= position < len(known)):
        try:
            stack = stacks.around(package, release, combination)
        except stacks.Unfit:  # nobody can have it, so it is no edge
            continue
        # A hole that needs an old torch has edges at which the companions of their time cannot be imported.
        # So has a companion that need only be there.
        must_start = entry.kind == "security" or combination[package] == releases.ANY
        if not (must_start and _cannot_start(stack)):
            return [Edge(package, combination, stack)]
    return []


def _cannot_start(stack: Stack) -> bool:
    matrix = load_matrix()
    return any(each.id in matrix.stops and claimed(each, stack) for each in matrix.advisories)


@functools.lru_cache(maxsize=None)
def claimed(entry: Entry, stack: Stack) -> bool:
    """Whether the matrix says that the stack has the bug."""
    return gate.affected(entry, stack.versions, load_matrix().oldest, explain=False).state == "waiting"
