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
