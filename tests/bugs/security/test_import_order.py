"""The other tests import all modules first. A job imports only those that it uses."""

import os
import subprocess
import sys

import pytest

from hfpatch.catalog.entries import KINDS
from tests.stack import here


@pytest.mark.slow
@pytest.mark.parametrize("entry", [each for each in here.NEEDED if each.kind == "security"], ids=lambda each: each.id)
def test_it_applies_when_only_its_own_module_is_imported(entry):
    script = f"import hfpatch, {entry.module}; print(*(it.id for it in hfpatch.status() if it.state == 'applied'))"
    variables = {**os.environ, "HFPATCH_ENABLE": entry.id, "HFPATCH_DISABLE": " ".join(KINDS)}
    result = subprocess.run([sys.executable, "-c", script], env=variables, stdout=subprocess.PIPE, text=True)
    assert result.stdout.split() == [entry.id]


@pytest.mark.needs("weights-run-no-code")
def test_a_function_is_guarded_whenever_its_module_is_imported():
    script = """
import hfpatch, transformers
from transformers.modeling_utils import load_state_dict
import torch
from hfpatch.bugs._shared.probing.hostile import Marker, write_tar_checkpoint
marker = Marker()
write_tar_checkpoint(marker.path)
load_state_dict(marker.path)
"""
    variables = {**os.environ, "HFPATCH_ENABLE": "weights-run-no-code", "HFPATCH_DISABLE": " ".join(KINDS)}
    result = subprocess.run([sys.executable, "-c", script], env=variables, stderr=subprocess.PIPE, text=True)
    assert "holds torch's tar format" in result.stderr
