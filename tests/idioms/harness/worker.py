"""Runs idioms inside the stacks of one torch. It is imported once, and so is each stack; each run is a fork.

python -m tests.idioms.harness.worker ORDERS.json
"""

import functools
import gc
import importlib
import json
import logging
import os
import random
import runpy
import signal
import sys
import tempfile
import time
import traceback
import warnings
from pathlib import Path
from shutil import rmtree

import numpy
import torch

from tests.idioms.harness import reach, snapshots
from tests.idioms.harness.calls import calls

SECONDS_FOR_A_RUN = 90


def use_gpus(gpus):
    from tests import simgpu

    simgpu.install(gpus) if isinstance(gpus, int) else simgpu.install(len(gpus), gpus)
    # The libraries remember that there was no GPU.
    for name in ("accelerate.utils.imports", "transformers.utils.import_utils"):
        for value in list(vars(sys.modules.get(name, sys)).values()):
            if isinstance(value, functools._lru_cache_wrapper) and "cuda" in value.__name__:
                value.cache_clear()


def listen_to_logs():
    """At the source, since transformers keeps its records from the root logger."""
    heard, make = [], logging.getLogRecordFactory()

    def make_and_note(*args, **kwargs):
        record = make(*args, **kwargs)
        if record.levelno >= logging.WARNING:
            heard.append((record.name, str(record.msg) if record.name != "hfpatch" else record.getMessage()))
        return record

    logging.setLogRecordFactory(make_and_note)
    return heard


def observe(program, folder, measure):
    signal.alarm(SECONDS_FOR_A_RUN)
    is_patched = "hfpatch" in sys.modules
    os.chdir(folder)
    if program["gpus"]:
        use_gpus(program["gpus"])
    for seed in (random.seed, numpy.random.seed, torch.manual_seed):
        seed(0)
    logs = listen_to_logs()
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        warnings.simplefilter("ignore", ResourceWarning)  # these come when the garbage collector chooses
        # The compiler's come only in the first run, which writes the .pyc files.
        warnings.simplefilter("ignore", SyntaxWarning)
        warnings.filterwarnings("ignore", "invalid (octal )?escape sequence", DeprecationWarning)
        seen = reach.trace() if measure else None
        result = importlib.import_module(program["module"]).run(*program["arguments"])
        reached = reach.reached(seen) if measure else []
    assert is_patched or "hfpatch" not in sys.modules, "the run without hfpatch has imported it"
    assert result is not None, "an idiom returns what it has computed"
    return {
        "result": snapshots.plain(result),
        "random state": snapshots.random_state(),
        "calls": dict(calls),
        "warnings": [f"{each.category.__name__}: {each.message}" for each in warned],
        "logs": [text for name, text in logs if name != "hfpatch"],
        "notices": [text for name, text in logs if name == "hfpatch"],
        "reached": reached,
    }


def run_once(program, folder, measure):
    from tests.stack.forks import FailedInFork, in_fork, on_two_ranks

    os.mkdir(folder)  # the same path for both runs, since files and messages hold it
    before = sum(os.times()[2:4])
    try:
        one = functools.partial(observe, program, folder, measure)
        ranks = on_two_ranks(one) if program["ranks"] == 2 else [in_fork(one)]
        files = in_fork(lambda: snapshots.files(folder, program["reads_files"])) if os.listdir(folder) else {}
        return {"ranks": ranks, "files": files, "seconds": sum(os.times()[2:4]) - before}
    except FailedInFork as failure:
        return {"error": str(failure)}
    finally:
        rmtree(folder)


def serve(order):
    sys.path[:0] = order["path"]
    for name in ("tests.stack.forks", *order["imports"]):
        importlib.import_module(name)
    runs = {program["name"]: [] for program in order["programs"]}
    with tempfile.TemporaryDirectory() as folder:
        assert "hfpatch" not in sys.modules
        for enable in (None, *order["enable"]):
            if enable is not None:
                importlib.import_module("hfpatch").activate(enable)
            gc.freeze()  # or each collection in a fork would walk, and so copy, all of the libraries
            for program in order["programs"]:
                measure = enable is not None and order["measure"]
                runs[program["name"]].append(run_once(program, f"{folder}/run", measure))
    Path(order["results"]).write_text(json.dumps({"runs": runs, "import seconds": time.process_time()}))


def main(orders):
    torch.set_num_threads(1)
    # By its path, since importing it would activate hfpatch.
    assert runpy.run_path("hfpatch/cli/verify/fresh_memory.py")["fill_fresh_memory_with_nan"]()
    torch.optim.SGD([torch.zeros(1)], lr=1)  # the first optimizer imports torch's compiler
    gc.freeze()
    for order in orders:
        child = os.fork()
        if child == 0:
            try:
                serve(order)
            except BaseException:
                traceback.print_exc()  # and its results are missing, which fails its idioms
            finally:
                sys.stderr.flush()
                os._exit(0)
        os.waitpid(child, 0)
    os._exit(0)  # tearing torch down takes a second


if __name__ == "__main__":
    main(json.loads(Path(sys.argv[1]).read_text()))
