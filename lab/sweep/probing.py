"""Runs probes on stacks, as many stacks at once as there are cores."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from hfpatch.cli.verify.launch import ISOLATION
from hfpatch.cli.verify.outcome import Outcome
from hfpatch.cli.verify.worker import Job
from lab.cache import CHECKOUT, environment
from lab.environments import venvs
from lab.environments.stacks import Stack


class Prober(ThreadPoolExecutor):
    """A pool whose threads each keep a fork server for every torch that they meet."""

    def __init__(self) -> None:
        super().__init__(max_workers=min(os.cpu_count() or 1, 8))
        self._servers: dict[tuple[int, Path], subprocess.Popen[str]] = {}

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = True) -> None:
        super().shutdown(wait, cancel_futures=cancel_futures)
        for server in self._servers.values():
            server.communicate()

    def run(self, stack: Stack, jobs: Sequence[Job], patched: bool, **variables: str) -> list[Outcome]:
        if not jobs:
            return []
        built = venvs.build(stack)
        server = self._server(built.base)
        assert server.stdin and server.stdout
        with tempfile.TemporaryDirectory() as folder:
            results, log = Path(folder, "results"), Path(folder, "log")
            results.touch()
            log.touch()
            order = {
                "jobs": jobs,
                "results": str(results),
                "log": str(log),
                "packages": list(map(str, built.packages)),
                "variables": {"HFPATCH": str(int(patched)), **variables},
            }
            print(json.dumps(order), file=server.stdin, flush=True)
            server.stdout.readline()
            outcomes = [Outcome(*json.loads(line)) for line in results.read_text().splitlines()]
            if len(outcomes) != len(jobs):
                raise RuntimeError(f"the probes stopped early on {stack}:\n{log.read_text()}")
        return outcomes

    def _server(self, python: Path) -> subprocess.Popen[str]:
        key = threading.get_ident(), python
        if key not in self._servers:
            self._servers[key] = subprocess.Popen(
                [python, CHECKOUT / "lab" / "sweep" / "forkserver.py"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                env=environment(**ISOLATION),
            )
        return self._servers[key]
