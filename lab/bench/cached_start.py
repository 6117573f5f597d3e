"""What a start from a full cache of releases costs, as a share of importing Trainer from it."""

from __future__ import annotations

import resource
import statistics
import subprocess

from lab.cache import CHECKOUT, environment
from lab.environments import todays

PIN = "transformers==4.37.2"
RUNS = 15
FIGURES: dict[str, tuple[str, float | None]] = {
    "use-run": ("hfpatch run --use from a full cache, % of importing Trainer", 5),
    "use-call": ("the same for hfpatch.use()", 5),
}


def _seconds(*arguments: object, runs: int = RUNS) -> float:
    """The median of the CPU time, which a busy machine disturbs less than the time on the clock."""

    def once() -> float:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        command = [str(each) for each in (todays.python(), *arguments)]
        variables = environment(**todays.VARIABLES)
        subprocess.run(command, cwd=CHECKOUT, env=variables, check=True, capture_output=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    once()  # it fills the cache, and writes the bytecode
    return statistics.median(once() for _ in range(runs))


def shares() -> dict[str, float]:
    through = ("-m", "hfpatch", "run", "--use", PIN, "--", todays.python())
    bare, started = _seconds("-c", "pass"), _seconds(*through, "-c", "pass")
    called = _seconds("-c", f"import hfpatch; hfpatch.use({PIN!r})")
    # Without the interpreter's exit, which is no part of the import.
    trainer = _seconds(*through, "-c", "from transformers import Trainer; import os; os._exit(0)", runs=3) - started
    return {"use-run": 100 * (started - bare) / trainer, "use-call": 100 * (called - bare) / trainer}
