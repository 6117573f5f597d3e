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
from typing import Callable, Sequence

from hfpatch._matrix import Entry
from hfpatch.probes._outcome import Outcome
from hfpatch.probes._worker import CAN_FORK, SECONDS_FOR_A_PROBE, Job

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
            [sys.executable, "-m", "hfpatch.probes._worker", json.dumps({"jobs": jobs, "results": str(self._results)})],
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


def run_without_and_with(
    entries: Sequence[Entry], progress: Callable[[int, int], None]
) -> list[tuple[Outcome, Outcome]]:
    jobs = [Job(entry.id, f"hfpatch.probes.{entry.path}", entry.module) for entry in entries]
    pairs: list[tuple[Outcome, Outcome]] = []
    shown = None
    for batch in [jobs] if CAN_FORK and jobs else [[job] for job in jobs]:
        with ExitStack() as stack:
            workers = _Worker(batch, {"HFPATCH": "0"}, stack), _Worker(batch, {}, stack)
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
