"""What the job's two runs on a stack mean, and whether the matrix accounts for them."""

from __future__ import annotations

from typing import Any

from hfpatch.catalog import gate
from hfpatch.catalog.entries import Entry
from hfpatch.catalog.matrix import load_matrix
from lab.environments.stacks import Stack
from lab.grid import job, runs
from lab.grid.cells import REFERENCE
from lab.grid.results import FAILS, REFUSED, RUNS, WRONG, Verdict
from lab.sweep.edges import with_its_pin
from lab.sweep.probing import Prober

_SECURITY_REFUSAL = "resume-needs-safe-torch"


def judge(prober: Prober, stack: Stack, model: str = "") -> Verdict:
    reference = runs.run(prober, REFERENCE, False, model)["numbers"]
    if "error" in reference:
        raise RuntimeError(f"the job fails on {REFERENCE}: {reference['error']}")
    plain, patched = (runs.run(prober, stack, each, model) for each in (False, True))
    faults = []
    # Stage by stage, so that a run that fails later must still agree as far as it came.
    changed = job.differences(patched["numbers"], plain["numbers"], rounding=0)
    if changed and not job.differences(plain["numbers"], reference):
        faults.append(f"hfpatch changes {', '.join(changed)}, which was right without it")

    # Follow the advisories' pins until the job runs.
    current, run, followed = stack, patched, []
    while _state(numbers := run["numbers"], reference) != RUNS:
        advisory = next((each for each in _advisories(current, run) if each not in followed), None)
        if advisory is None:
            problem = numbers.get("error") or f"other numbers in {', '.join(job.differences(numbers, reference))}"
            faults.append(f"no advisory explains, on {current}: {problem}")
            break
        followed.append(advisory)
        current = with_its_pin(advisory, current)
        run = runs.run(prober, current, True, model)
    if followed and _state(plain["numbers"], reference) == RUNS:
        faults.append("it runs only without hfpatch")
    before, after = (_state(each["numbers"], reference) for each in (plain, patched))
    return Verdict(runs.versions_of(stack), before, after, faults)


def _state(numbers: dict[str, Any], reference: dict[str, Any]) -> str:
    if job.differences(numbers, reference):
        return WRONG
    if "error" not in numbers:
        return RUNS
    [refusal] = [each for each in load_matrix().advisories if each.id == _SECURITY_REFUSAL]
    return REFUSED if any(text in numbers["error"] for text in refusal.readme.errors) else FAILS


def _advisories(stack: Stack, run: dict[str, Any]) -> list[Entry]:
    matrix, versions = load_matrix(), runs.versions_of(stack)
    said = run["numbers"].get("error", "") + run["log"]  # the log has the causes of a chained error
    return [
        each
        for each in matrix.advisories
        if each.pin
        and gate.affected(each, versions, matrix.oldest).state == "waiting"
        and any(text in said for text in each.readme.errors)
    ]
