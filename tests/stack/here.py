"""What is true of the stack that the tests run in."""

import importlib
import os
from unittest import mock

import hfpatch
from hfpatch.catalog import gate
from hfpatch.catalog.entries import KINDS
from hfpatch.catalog.matrix import load_matrix
from hfpatch.catalog.versions import version_in_use
from tests.stack import sharing

MATRIX = load_matrix()
INSTALLED = {package: version_in_use(package) for package in MATRIX.judged}
NEEDED = [entry for entry in MATRIX.patches if gate.affected(entry, INSTALLED, MATRIX.oldest).state == "waiting"]
# By module: the main libraries, and the neighbours that get a patch here.
VERSIONS = {
    module: INSTALLED[package]
    for package, library in MATRIX.libraries.items()
    for module in library.modules
    if INSTALLED.get(package) and (library.companions or any(each.module.startswith(module) for each in NEEDED))
}

EVERY_OPT_IN = " ".join(["opt-in", "old-api", *(entry.id for entry in MATRIX.patches if entry.by_id_only)])
CONSUMERS = [entry.consumer for entry in NEEDED if entry.consumer]


def _import_libraries():
    """Once, not in each fork. Where that needs hfpatch, it is on for no longer."""
    with mock.patch.dict(os.environ, HFPATCH=str(int(bool(CONSUMERS)))):
        if CONSUMERS:
            hfpatch.activate(enable=[entry.id for entry in NEEDED if entry.consumer], disable=KINDS)
        patched = [entry.module for entry in NEEDED]
        if any(entry.id == "japanese-prices-are-linear" for entry in NEEDED):  # it changes nothing until then
            patched.append("transformers.models.gpt_neox_japanese.tokenization_gpt_neox_japanese")
        for name in ("transformers.trainer", "transformers.models.gpt2.modeling_gpt2", *CONSUMERS, *patched):
            importlib.import_module(name)
        if CONSUMERS:
            hfpatch.deactivate()


_import_libraries()


def has(need):
    return sharing.has(INSTALLED, need)


def record(patch_id):
    return next(each for each in hfpatch.status() if each.id == patch_id)


def states():
    """Of the patches that this stack needs."""
    needed = {entry.id for entry in NEEDED}
    return {each.id: each.state for each in hfpatch.status() if each.id in needed}


def fired():
    return {each.id for each in hfpatch.status() if each.fired}
