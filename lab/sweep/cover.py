"""Chooses few stacks that between them have every bug, and stand at many edges of the ranges."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from hfpatch.catalog.entries import Entry
from hfpatch.catalog.matrix import load_matrix
from lab.environments import quick
from lab.environments.stacks import Stack
from lab.sweep.edges import Edge, claimed, edges, edges_of

FOR_EDGES_ALONE = 6  # stacks; so the time of the quick tests does not follow the number of edges

_Goal = TypeVar("_Goal")


def files() -> dict[Path, str]:
    matrix = load_matrix()
    entries = (*matrix.patches, *matrix.advisories)
    projects, by_hand = list(quick.projects().values()), list(quick.FOR_IDIOMS.values())
    builds = {stack[:2] for stack in (*projects, *by_hand)}  # each more is a gigabyte
    candidates = list(dict.fromkeys(each for entry in entries for each in edges(entry) if each[:2] in builds))

    def covering(some: Sequence[Entry], given: Sequence[Stack], preferred: Sequence[Stack] = ()) -> list[Stack]:
        left = [entry for entry in some if not any(claimed(entry, stack) for stack in given)]
        own_edges = [each for entry in left for each in edges(entry) if each[:2] in builds]
        if lacking := [entry.id for entry in left if not any(claimed(entry, each) for each in own_edges)]:
            raise ValueError(f"no torch of the quick tests has {', '.join(lacking)}")
        return _greedily(left, [*preferred, *own_edges], claimed, len(left))

    idioms = covering(matrix.patches, by_hand, projects)
    tests = covering(matrix.patches, projects, [*by_hand, *idioms])
    given = [*projects, *by_hand, *idioms, *tests]
    probes = covering(matrix.advisories, given)
    bugs = [entry for entry in entries if entry.kind != "security"]  # the edges of those are left to the sweep
    unmet = [edge for entry in bugs for edge in edges_of(entry) if not any(map(edge.is_met_by, given + probes))]
    probes += _greedily(unmet, candidates, Edge.is_met_by, FOR_EDGES_ALONE)
    uses = {"idioms": idioms, "tests": tests, "probes": probes}
    return {quick.COVER_FILE: "{\n" + ",\n".join(_section(*each) for each in uses.items()) + "\n}\n"}


def quick_stacks_of(entry: Entry) -> list[Stack]:
    """One for each of its edges that a quick stack stands at, and at least one that has the bug."""
    # Behind another bug that has no patch, nothing can be seen.
    others = [each for each in load_matrix().advisories if each.pin and each != entry]
    known = sorted(quick.for_probes(), key=lambda stack: any(claimed(each, stack) for each in others))
    clear = [stack for stack in known if not any(claimed(each, stack) for each in others)]
    found = [next(filter(edge.is_met_by, clear), None) for edge in edges_of(entry)]
    if not any(stack and claimed(entry, stack) for stack in found):
        found.append(next(stack for stack in known if claimed(entry, stack)))
    return list(dict.fromkeys(filter(None, found)))


def _greedily(
    goals: Sequence[_Goal], candidates: Iterable[Stack], meets: Callable[[_Goal, Stack], bool], most: int
) -> list[Stack]:
    """Among equals, the earlier candidate wins."""
    met = {stack: {n for n, goal in enumerate(goals) if meets(goal, stack)} for stack in dict.fromkeys(candidates)}
    left = set().union(*met.values())
    chosen: list[Stack] = []
    while left and len(chosen) < most:
        chosen.append(max(met, key=lambda stack: len(met[stack] & left)))
        left -= met[chosen[-1]]
    return chosen


def _section(use: str, chosen: Sequence[Stack]) -> str:
    rows = {
        "-".join([*(version for _, version in each.pins), f"torch{each.torch}"]): [*each[:2], dict(each.pins)]
        for each in chosen
    }
    lines = ",\n".join(f" {json.dumps(name)}: {json.dumps(row)}" for name, row in sorted(rows.items()))
    return f'"{use}": {{\n{lines}\n}}'
