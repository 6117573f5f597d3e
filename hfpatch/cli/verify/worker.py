"""Imports the libraries once, then runs each probe in a fork of its own.

    python -m hfpatch.cli.verify.worker REQUEST

REQUEST is JSON: `jobs`, a list of Job, and `results`, a file that gets one Outcome a line.
The caller's HFPATCH variables decide whether the probes run patched.
"""

from __future__ import annotations

import gc
import importlib.util
import json
import os
import signal
import sys
import tempfile
import traceback
from typing import Any, NamedTuple

import hfpatch
from hfpatch.catalog.compiled import all_rows
from hfpatch.catalog.entries import KINDS, OLD_API
from hfpatch.cli.verify.outcome import Outcome
from hfpatch.runtime.registry import registry
from hfpatch.runtime.settings import WRITTEN_FOR, read_settings

# macOS has fork, but its system libraries do not survive it. There a worker gets one job.
CAN_FORK = sys.platform == "linux"
SECONDS_FOR_A_PROBE = 120
_BEFORE_ALL_RELEASES = "2018-01-01"


class Job(NamedTuple):
    id: str
    probe: str  # its module
    library: str  # the module to import beforehand
    alone: bool = False  # with this patch on and every other off, whatever the caller has set
    forced: bool = False  # applied although it is not needed; the state that is reported is the one before


def serve(request: dict[str, Any]) -> None:
    jobs = [Job(*fields) for fields in request["jobs"]]
    _warm_up(sorted({job.library for job in jobs}))
    hfpatch.status()  # reads the matrix and the versions, once
    gc.freeze()  # or each collection in a fork would walk, and so copy, all of the libraries
    with open(request["results"], "a", buffering=1) as results:
        for job in jobs:
            with tempfile.TemporaryDirectory(prefix="hfpatch-probe-") as folder:
                outcome = run_forked(job, folder) if CAN_FORK else _run(job, folder)
            print(json.dumps(outcome), file=results)


def _warm_up(libraries: list[str]) -> None:
    try:
        for library in libraries:
            try:
                importlib.import_module(library)
            except ModuleNotFoundError as error:
                if not f"{library}.".startswith(f"{error.name}."):  # otherwise this release has no such module
                    raise
        torch = importlib.import_module("torch")
        torch.optim.SGD([torch.zeros(1)], lr=1)  # the first optimizer imports torch's compiler, for seconds
    except Exception:  # each probe that needs the library meets this again, and reports it
        traceback.print_exc()


def run_forked(job: Job, folder: str) -> Outcome:
    with tempfile.TemporaryFile("w+") as answer, tempfile.TemporaryFile("w+", errors="replace") as log:
        sys.stdout.flush()
        child = os.fork()
        if child == 0:
            try:
                os.dup2(log.fileno(), 1)
                os.dup2(log.fileno(), 2)
                signal.alarm(SECONDS_FOR_A_PROBE)
                json.dump(_run(job, folder), answer)
            except BaseException:
                traceback.print_exc()
            finally:
                for stream in (answer, sys.stdout, sys.stderr):
                    stream.flush()
                os._exit(0)
        _, status = os.waitpid(child, 0)
        answer.seek(0)
        log.seek(0)
        text, printed = answer.read(), log.read()
    if status or not text.endswith("]"):
        cause = signal.Signals(os.WTERMSIG(status)).name if os.WIFSIGNALED(status) else printed.strip()[-200:]
        return Outcome(error=f"the probe's process ended early: {cause}", log=printed)
    return Outcome(*json.loads(text))._replace(log=printed)


def _is_an_old_api_in_use(record: Any, job: Job) -> bool:
    return record.id == job.id and record.kind == OLD_API and record.state in ("applied", "waiting")


def _run(job: Job, folder: str) -> Outcome:
    tempfile.tempdir = folder
    unforced = ""
    if job.alone:
        os.environ["HFPATCH"] = "1"
        hfpatch.activate(enable=job.id, disable=KINDS)
    else:
        in_the_way = [name for name in _features_turned_off() if name != job.id]
        # A probe's names may have gone before the user's did.
        is_dated = os.environ.get(WRITTEN_FOR) and any(_is_an_old_api_in_use(each, job) for each in hfpatch.status())
        if in_the_way or is_dated:
            hfpatch.activate(disable=in_the_way, written_for=_BEFORE_ALL_RELEASES if is_dated else "")
    if job.forced:
        [unforced] = [record.state for record in hfpatch.status() if record.id == job.id]
        registry.force(job.id)
    try:
        # A package that failed to import leaves submodules behind, which a probe would find unpatched.
        importlib.import_module(job.library.partition(".")[0])
        module = importlib.import_module(job.probe)
        if "torch" in sys.modules:
            importlib.import_module("hfpatch.cli.verify.fresh_memory").fill_fresh_memory_with_nan()
        outcome = Outcome(module.probe(), module.EXPECTED)
    except Exception as error:
        traceback.print_exc()
        outcome = Outcome(
            error=f"{type(error).__name__}: {' '.join(str(error).split())}", unimportable=_unimportable(job)
        )
    records = hfpatch.status()
    outcome = outcome._replace(all_fired=[record.id for record in records if record.fired])
    for record in records:
        if record.id == job.id:
            return outcome._replace(state=unforced or record.state, fired=record.fired)
    return outcome


def _unimportable(job: Job) -> str:
    library = job.library.partition(".")[0]
    for name in [library, *["torch"] * bool(importlib.util.find_spec("torch"))]:
        try:
            importlib.import_module(name)
        except Exception:
            return name
    return ""


def _features_turned_off() -> list[str]:
    """The enabled opt-ins that take away a feature, which another probe may need."""
    return [row.entry.id for row in all_rows() if row.entry.by_id_only and row.entry.id in read_settings().enable]


if __name__ == "__main__":
    serve(json.loads(sys.argv[1]))
