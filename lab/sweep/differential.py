"""The differential test: is the bug where the matrix says, and only there, and is it gone with hfpatch?"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from hfpatch.catalog.entries import ADVISORY, Entry
from hfpatch.catalog.matrix import load_matrix
from hfpatch.cli.verify.launch import beside_other_mismatches, only
from hfpatch.cli.verify.outcome import Outcome
from hfpatch.cli.verify.worker import Job
from lab.cache import CHECKOUT
from lab.environments.stacks import Stack
from lab.sweep.edges import claimed
from lab.sweep.probing import Prober


class Trial(NamedTuple):
    """One probe on one stack."""

    entry: Entry
    probe: str
    unpatched: Outcome
    patched: Outcome | None  # with this patch alone, perhaps forced; an advisory has none
    hidden: bool = False  # by a fault that has no patch

    def stopped_by(self, other: Entry) -> bool:
        outcomes = filter(None, (self.unpatched, self.patched))
        return any(each.error and each.verdict(other.readme.errors) == "bug" for each in outcomes)

    def faults(self, affected: bool) -> list[str]:
        """Each way in which the trial contradicts the claim that the stack is, or is not, affected."""
        faults: list[str] = []
        if self.hidden and not affected:
            return faults

        def expect(label: str, outcome: Outcome | None, verdict: str, state: str = "") -> None:
            if outcome is None:
                return
            found = outcome.verdict(self.entry.readme.errors)
            if found != verdict:
                faults.append(f"{label}: expected {verdict}, found {found}: {outcome}\n{outcome.log}".rstrip())
            if state and outcome.state != state:
                faults.append(f"{label}: the patch is {outcome.state}, not {state}\n{outcome.log}".rstrip())

        expect("without hfpatch", self.unpatched, "bug" if affected else "right")
        expect("with hfpatch", self.patched, "right", "applied" if affected else "not-needed")
        if affected and self.patched and not self.patched.fired:
            faults.append("with hfpatch: the patch never said that it fired")
        return faults


def probes_of(entry: Entry) -> list[str]:
    """The probe that ships, and the one for (simulated) GPUs if the tests have one."""
    name = entry.id.replace("-", "_")
    on_gpus = (CHECKOUT / "tests" / "gpu_probes" / f"{name}.py").exists()
    return [f"{entry.package}.probe", *([f"tests.gpu_probes.{name}"] if on_gpus else [])]


def run(prober: Prober, stack: Stack, probes: Sequence[tuple[Entry, str]], force: Sequence[str] = ()) -> list[Trial]:
    matrix = load_matrix()
    present = [each for each in (*matrix.patches, *matrix.advisories) if claimed(each, stack)]
    trials = dict(zip(probes, _run(prober, stack, probes, force, beside=[])))

    # A mismatch can stop a probe before it reaches its own bug. Such a probe runs again with those fixed.
    mismatches = [each for each in present if each.mismatch and each.kind not in (ADVISORY, "opt-in")]
    stopped = [
        key for key, trial in trials.items() if any(trial.stopped_by(each) for each in mismatches if each != key[0])
    ]
    for batch, beside in beside_other_mismatches([entry for entry, _ in stopped], mismatches):
        again = [key for key in stopped if key[0] in batch]
        trials.update(zip(again, _run(prober, stack, again, force, beside)))

    # So can another crash. Only that one is fixed too, since some patches overlap.
    for key, trial in trials.items():
        others = [each for each in present if each != trial.entry]
        crashes = [each.id for each in others if each.kind == "crash" and trial.stopped_by(each)]
        if crashes and trial.unpatched.verdict(trial.entry.readme.errors) == "cannot-run":
            beside = [*(each.id for each in others if each in mismatches), *crashes]
            [trials[key]] = _run(prober, stack, [key], force, beside)

    # An advisory has no fix, so behind it nothing can be seen.
    advisories = [each for each in present if each.pin]
    return [
        trial._replace(hidden=any(trial.stopped_by(each) for each in advisories if each != trial.entry))
        for trial in trials.values()
    ]


def _run(
    prober: Prober, stack: Stack, probes: Sequence[tuple[Entry, str]], force: Sequence[str], beside: Sequence[str]
) -> list[Trial]:
    plain = [Job(entry.id, probe, entry.module) for entry, probe in probes]
    patched = {
        job: job._replace(alone=True, forced=job.id in force)
        for job, (entry, _) in zip(plain, probes)
        if entry.kind != ADVISORY
    }
    jobs = [*plain, *patched.values()]
    if beside or any(each.consumer and claimed(each, stack) for each in load_matrix().patches):
        found = prober.run(stack, plain, patched=bool(beside), **only(beside))
        found += prober.run(stack, list(patched.values()), patched=True, HFPATCH_ENABLE=" ".join(beside))
    else:  # the libraries import without hfpatch, and once is enough
        found = prober.run(stack, jobs, patched=False)
    outcomes = dict(zip(jobs, found))
    return [
        Trial(entry, probe, outcomes[job], outcomes[patched[job]] if job in patched else None)
        for job, (entry, probe) in zip(plain, probes)
    ]
