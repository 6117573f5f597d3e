"""The CPU time that hfpatch adds to `from transformers import Trainer`, as a share of the rest of it.

Both parts are clocked in one process: two processes differ by more than the share itself.
"""

from __future__ import annotations

import json
import sys
import time
from typing import Any, Callable

spent, running = 0.0, False


def clocked(function: Callable[..., Any]) -> Callable[..., Any]:
    def call(*args: Any) -> Any:
        global spent, running
        if running:  # an import inside the patching, which is on the clock already
            return function(*args)
        running, start = True, time.process_time()
        try:
            return function(*args)
        finally:
            spent += time.process_time() - start
            running = False

    return call


def clock_the_hooks() -> None:
    """The import hook, and the loading of a patch whose function is called while Trainer is still being imported."""
    watcher = sys.modules["hfpatch._watcher"]
    tell = watcher._tell

    def tell_registry(*event: str) -> None:
        tell(*event)
        site = sys.modules["hfpatch.patching.sites"].Site
        if site._set_up.__name__ != "call":
            site._set_up = clocked(site._set_up)

    vars(watcher)["_tell"] = clocked(tell_registry)
    watcher._finder.find_spec = clocked(watcher._finder.find_spec)


def main(order: str) -> None:
    start = time.process_time()
    if order == "first":
        clocked(__import__)("hfpatch")
        clock_the_hooks()
    from transformers import Trainer  # noqa: F401

    hfpatch = clocked(__import__)("hfpatch")
    total, share = time.process_time() - start, spent
    from hfpatch.catalog.compiled import all_rows

    unimported = {row.entry.id for row in all_rows() if row.entry.module not in sys.modules}
    states = [record.state for record in hfpatch.status()]
    assert not [each for each in hfpatch.status() if each.state == "waiting" and each.id not in unimported]
    assert not {"failed", "disabled"}.intersection(states)
    print(
        json.dumps({"share": 100 * share / (total - share), "patches": len(states), "applied": states.count("applied")})
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
