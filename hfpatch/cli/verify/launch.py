"""Starts the workers for `hfpatch verify`, and follows them."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Callable, Iterator, Sequence

from hfpatch.catalog.entries import KINDS, Entry
from hfpatch.cli.verify.outcome import Outcome
from hfpatch.cli.verify.worker import CAN_FORK, SECONDS_FOR_A_PROBE, Job

# Inside a job's allocation these would make a probe wait for other ranks.
_LAUNCHER_VARIABLES = ("ACCELERATE_", "OMPI_", "PMI_", "MV2_", "MASTER_", "RANK", "LOCAL_RANK", "WORLD_SIZE")
ISOLATION = {"CUDA_VISIBLE_DEVICES": "", "HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1"}


class _Worker:
    def __init__(self, jobs: Sequence[Job], variables: dict[str, str], stack: ExitStack) -> None:
        self._jobs = jobs
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="hfpatch-verify-")))
        self._results, self._log = folder / "results", folder / "log"
        self._results.touch()
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(_LAUNCHER_VARIABLES)}
        path = os.pathsep.join(map(os.path.abspath, sys.path))  # the libraries that this process would import
        self.process = subprocess.Popen(
            [
                sys.executable,
                "-m",
                "hfpatch.cli.verify.worker",
                json.dumps({"jobs": jobs, "results": str(self._results)}),
            ],
            stdin=subprocess.DEVNULL,
            stdout=stack.enter_context(self._log.open("w")),
            stderr=subprocess.STDOUT,
            cwd=folder,
            env={**inherited, **ISOLATION, "PYTHONPATH": path, **variables},
        )
        stack.callback(self.process.wait)
        stack.callback(self.process.kill)

    def finished(self) -> list[Outcome]:
        return [Outcome(*json.loads(line)) for line in self._results.read_text().split("\n")[:-1]]

    def outcomes(self) -> list[Outcome]:
        finished = self.finished()
        said = self._log.read_text(errors="replace").strip().rpartition("\n")[2]
        ending = "gave no answer in time" if self.process.poll() is None else f"ended with {self.process.returncode}"
        return finished + [Outcome(error=f"the worker {ending}: {said}")] * (len(self._jobs) - len(finished))


def only(ids: Sequence[str]) -> dict[str, str]:
    """The variables that turn on these patches and no other."""
    return {"HFPATCH_ENABLE": " ".join(ids), "HFPATCH_DISABLE": " ".join(KINDS)}


def beside_other_mismatches(
    entries: Sequence[Entry], mismatches: Sequence[Entry]
) -> Iterator[tuple[list[Entry], list[str]]]:
    """Batches of the entries, each with the mismatches that may be fixed while its own bugs stay."""
    batches = [[each] for each in dict.fromkeys(entries) if each in mismatches]
    for batch in filter(None, [*batches, [each for each in entries if each not in mismatches]]):
        yield batch, [each.id for each in mismatches if each not in batch]


def run_without_and_with(
    entries: Sequence[Entry], needed: Sequence[Entry], progress: Callable[[int, int], None]
) -> list[tuple[Outcome, Outcome]]:
    """Where a mismatch stops a probe before it reaches its own bug, "without" is with only the mismatches fixed."""
    pairs = dict(zip(entries, _run(entries, [{"HFPATCH": "0"}, {}], progress)))
    mismatches = [each for each in needed if each.mismatch]
    stopped = [
        entry
        for entry, (without, _) in pairs.items()
        if without.verdict(entry.readme.errors) == "cannot-run"
        and any(without.verdict(each.readme.errors) == "bug" for each in mismatches)
    ]
    for batch, beside in beside_other_mismatches(stopped, mismatches):
        for entry, [without] in zip(batch, _run(batch, [{"HFPATCH": "1", **only(beside)}], progress)):
            pairs[entry] = (without, pairs[entry][1])
    return [(without, patched) for without, patched in pairs.values()]


def run_with(entries: Sequence[Entry]) -> list[Outcome]:
    """Only with the user's settings."""
    return [outcome for [outcome] in _run(entries, [{}], lambda done, total: None)]


def _run(
    entries: Sequence[Entry], settings: Sequence[dict[str, str]], progress: Callable[[int, int], None]
) -> list[tuple[Outcome, ...]]:
    jobs = [Job(entry.id, f"{entry.package}.probe", entry.module) for entry in entries]
    pairs: list[tuple[Outcome, ...]] = []
    shown = None
    for batch in [jobs] if CAN_FORK and jobs else [[job] for job in jobs]:
        with ExitStack() as stack:
            workers = [_Worker(batch, variables, stack) for variables in settings]
            last_news, running = time.monotonic(), True
            while running and time.monotonic() - last_news < 3 * SECONDS_FOR_A_PROBE:
                running = any(worker.process.poll() is None for worker in workers)
                done = len(pairs) + (min(len(worker.finished()) for worker in workers) if running else len(batch))
                if done != shown:
                    shown, last_news = done, time.monotonic()
                    progress(done, len(jobs))
                time.sleep(0.1)
            pairs += zip(*(worker.outcomes() for worker in workers))
    return pairs
