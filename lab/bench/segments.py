"""Inside a process under callgrind, which writes out its count of instructions at each getppid()."""

from __future__ import annotations

import gc
import os
import subprocess
from typing import Callable

Work = Callable[[int], object]  # does so many steps


def start_counting() -> None:
    gc.freeze()
    gc.disable()  # where a collection falls is chance
    subprocess.run(["callgrind_control", "--instr=on", str(os.getpid())], check=True, capture_output=True)


def count(name: str, work: Work, switch: Callable[[bool], None], sizes: tuple[int, int]) -> list[str | None]:
    """Without, with, with and without hfpatch. Returns a label for each count that callgrind has written.

    The longer run less the shorter one is the cost of the steps alone. The first warms up.
    """
    labels: list[str | None] = []
    for patched in (False, True, True, False):
        switch(patched)
        for label, steps in ((None, sizes[0]), ("short", sizes[0]), ("long", sizes[1])):
            gc.collect()
            os.getppid()
            work(steps)
            os.getppid()
            labels += [None, label and f"{name} {patched} {label}"]
    return labels
