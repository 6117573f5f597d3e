"""What is true of the stack that the tests run in."""

import importlib.util
import tempfile

import torch
import transformers
from packaging.version import Version

import hfpatch
from hfpatch import _gate, _matrix
from hfpatch._versions import Range, version_in_use
from tests.stack.forks import FailedInFork, in_fork

MATRIX = _matrix.load()
VERSIONS = {package: version_in_use(package) for package in MATRIX.oldest}
NEEDED = [entry for entry in MATRIX.patches if _gate.affected(entry, VERSIONS, MATRIX.oldest).state == "waiting"]


def _trainer_starts():
    def start():
        transformers.Trainer(torch.nn.Linear(1, 1), transformers.TrainingArguments(tempfile.mkdtemp(), report_to=[]))

    try:
        in_fork(start)
    except FailedInFork as failure:
        if "unexpected keyword argument 'dispatch_batches'" not in str(failure):
            raise
        return False  # an old transformers beside accelerate 1, which has no patch
    return True


_PRESENT = {
    "trainer": _trainer_starts(),
    "peft": importlib.util.find_spec("peft"),
    "compile": hasattr(torch, "compile"),
}
FEATURES = {entry.id for entry in NEEDED} | {name for name, present in _PRESENT.items() if present}


def has(need):
    """A feature, a needed patch, or a range such as `accelerate >=0.17.0`."""
    name, _, span = need.partition(" ")
    if span:
        return Range.parse(span).holds(Version(VERSIONS[name]))
    assert name in _PRESENT or name in [entry.id for entry in MATRIX.patches], f"unknown need {name!r}"
    return name in FEATURES


def record(patch_id):
    return next(each for each in hfpatch.status() if each.id == patch_id)


def fired():
    return {each.id for each in hfpatch.status() if each.fired}
