"""What is true of the stack that the tests run in."""

import importlib.util
import os
import tempfile
from unittest import mock

import torch
import transformers
from packaging.version import Version

import hfpatch
from hfpatch import _gate, _matrix
from hfpatch._versions import Range, version_in_use
from hfpatch._watcher import LIBRARIES
from tests.stack.forks import FailedInFork, in_fork

MATRIX = _matrix.load()
INSTALLED = {package: version_in_use(package) for package in MATRIX.oldest}
VERSIONS = {package: INSTALLED[package] for package in LIBRARIES}
NEEDED = [entry for entry in MATRIX.patches if _gate.affected(entry, INSTALLED, MATRIX.oldest).state == "waiting"]


CONSUMERS = [entry.consumer for entry in NEEDED if entry.consumer]


def _import_libraries():
    """Once, not in each fork. Where that needs hfpatch, it is on for no longer."""
    with mock.patch.dict(os.environ, HFPATCH=str(int(bool(CONSUMERS)))):
        if CONSUMERS:
            hfpatch.activate(enable=[entry.id for entry in NEEDED if entry.consumer], disable=_matrix.KINDS)
        for name in ("transformers.trainer", "transformers.models.gpt2.modeling_gpt2", *CONSUMERS):
            importlib.import_module(name)
        if CONSUMERS:
            hfpatch.deactivate()


def _trainer_starts():
    """Without hfpatch."""

    def start():
        transformers.Trainer(torch.nn.Linear(1, 1), transformers.TrainingArguments(tempfile.mkdtemp(), report_to=[]))

    try:
        in_fork(start)
    except FailedInFork as failure:
        if not any(text in str(failure) for each in NEEDED if each.area == _matrix.MISMATCHES for text in each.errors):
            raise
        return False
    return True


_import_libraries()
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
        return Range.parse(span).holds(Version(INSTALLED[name]))
    assert name in _PRESENT or name in [entry.id for entry in MATRIX.patches], f"unknown need {name!r}"
    return name in FEATURES


def record(patch_id):
    return next(each for each in hfpatch.status() if each.id == patch_id)


def fired():
    return {each.id for each in hfpatch.status() if each.fired}
