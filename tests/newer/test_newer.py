"""The newest accelerate's tests on old releases with hfpatch. Each failure has its reason in remaining.yaml."""

import functools
from collections import Counter

import pytest

from lab import catalogue
from tests.newer import runs
from tests.newer.remaining import KINDS, REMAINING, explanations

MACHINES = {"CPU": 0, "2 GPUs": 2}
outcomes = functools.lru_cache(maxsize=None)(runs.outcomes)

each_machine = pytest.mark.parametrize("machine", MACHINES)
each_release = pytest.mark.parametrize("release", runs.RELEASES)


def passing(found):
    return {test for test, outcome in found.items() if outcome == "passed"}


@each_machine
def test_the_newest_release_passes_them_here(machine):
    """Or a failure might be the fault of the adapter or of the simulator."""
    found = outcomes(runs.NEWEST, MACHINES[machine], False)
    assert {test: found[test] for test in explanations(runs.NEWEST, found)} == {}
    assert len(passing(found)) > 140


@each_release
@each_machine
def test_each_failure_is_listed(release, machine):
    found = outcomes(release, MACHINES[machine], True)
    unlisted = [f"{test}: {found[test]}" for test, entry in explanations(release, found).items() if entry is None]
    assert not unlisted, "\n\n".join(unlisted)


@each_release
@each_machine
def test_nothing_is_lost_and_the_page_has_the_counts(release, machine):
    without, patched = (outcomes(release, MACHINES[machine], each) for each in (False, True))
    assert passing(without) <= passing(patched)
    kinds = Counter(entry.kind for entry in explanations(release, patched).values() if entry)
    cells = [release, machine, len(passing(without)), len(passing(patched)), *(kinds[kind] for kind in KINDS)]
    row = f"| {' | '.join(map(str, cells))} |"
    print(row)
    assert row in (catalogue.REPORTS / "newer-tests.md").read_text().splitlines(), "update lab/reports/newer-tests.md"


def test_each_entry_is_still_needed():
    found = [explanations(each, outcomes(each, gpus, True)) for each in runs.RELEASES for gpus in MACHINES.values()]
    assert [entry for entry in REMAINING if not any(entry in each.values() for each in found)] == []


def test_no_bug_is_left_in_planning_dispatch_or_prepare():
    assert {entry.area for entry in REMAINING if entry.kind == "bug left"} <= {"loading", "saving", "data order"}
