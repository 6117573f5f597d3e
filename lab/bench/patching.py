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


def main(order: str) -> None:
    start = time.process_time()
    if order == "first":
        watcher = clocked(__import__)("hfpatch")._watcher
        watcher._notify, watcher._finder.find_spec = clocked(watcher._notify), clocked(watcher._finder.find_spec)
    from transformers import Trainer  # noqa: F401

    hfpatch = clocked(__import__)("hfpatch")
    total = time.process_time() - start
    assert not any(record.state in ("waiting", "failed", "disabled") for record in hfpatch.status())
    print(json.dumps({f"patching-{order}": 100 * spent / (total - spent)}))


if __name__ == "__main__":
    main(sys.argv[1])
