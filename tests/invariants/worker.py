"""Runs inside a stack: each subject in a fork, and in that a fork without hfpatch and one with it.

INVARIANTS is JSON: `subjects`, each with the files that get its results, by `plain` and `patched`.
"""

import gc
import importlib.util
import json
import logging
import os
import resource
import signal
import tempfile
import warnings
from pathlib import Path

import hfpatch
from tests.invariants import verdicts
from tests.stack.forks import FailedInFork, in_fork

EXPECTED = None
SUITES = ("tokenizers", "ranks", "resumes", "streams", "adapters")


def _checks_maker(subject):
    if subject in SUITES:
        return importlib.import_module(f"tests.invariants.{subject}_").checks
    from tests.invariants import models, tiny

    found = tiny.find(subject)
    return lambda: models.Subject(subject, *found).checks()


def _one_way(make_checks, patched, disable):
    signal.alarm(200)
    os.chdir(tempfile.mkdtemp())  # peft writes copies of an offloaded model's files below the current folder
    if patched:
        os.environ["HFPATCH"] = "1"
        hfpatch.activate(disable=disable)
    return verdicts.run(make_checks())


def _subject(subject, files, disable):
    signal.alarm(60)
    resource.setrlimit(resource.RLIMIT_DATA, (4 << 30, 4 << 30))  # a default config may ask for terabytes
    make_checks = _checks_maker(subject)
    signal.alarm(0)
    gc.freeze()
    for way, file in files.items():
        try:
            found = in_fork(lambda way=way: _one_way(make_checks, way == "patched", disable))
        except FailedInFork as failure:
            found = {"any": f"raises: {_last_line(failure)}"}
        _write(file, {"checks": found})


def _last_line(failure):
    return str(failure).strip().splitlines()[-1].replace("tests.invariants.tiny.CannotBeBuilt: ", "")[:200]


def _write(file, result):
    part = Path(f"{file}.{os.getpid()}.part")  # a sample and a wide run of one release may meet at a subject
    part.write_text(json.dumps(result))
    part.replace(file)


def _warm_up():
    """What a process does only once would be a third of each fork's time."""
    from tests.invariants import models, tiny

    subject = models.Subject("", *tiny.find("opt"))
    subject.loads_back(subject.folder)
    assert subject.tokens


def probe():
    signal.alarm(0)  # each fork has a limit of its own
    order = json.loads(Path(os.environ["INVARIANTS"]).read_text())
    if order["subjects"] is None:
        from tests.invariants import tiny

        return tiny.architectures()
    with_adapters = ["peft"] if importlib.util.find_spec("peft") else []
    for module in ("transformers.trainer", "transformers.models.auto.modeling_auto", "tests.simgpu", *with_adapters):
        importlib.import_module(module)
    if not order.get("verbose"):
        warnings.simplefilter("ignore")
        logging.disable(logging.WARNING)
    importlib.import_module("transformers.utils.logging").disable_progress_bar()
    _warm_up()
    gc.freeze()
    for subject, files in order["subjects"].items():
        try:
            in_fork(lambda subject=subject, files=files: _subject(subject, files, order["disable"]))
        except FailedInFork as failure:
            for file in files.values():
                _write(file, {"unbuilt": _last_line(failure)})
    return None
