"""distilgpt2 on two simulated GPUs, the CPU and the disk, on each old release. It needs the Hugging Face Hub once."""

import json
import subprocess

import pytest

from lab.cache import environment
from lab.environments import venvs
from lab.models import downloaded
from tests.newer import runs


@pytest.fixture(scope="module")
def model():
    return downloaded("distilbert/distilgpt2")


@pytest.mark.parametrize("release", runs.RELEASES)
def test_it_gives_the_logits_of_the_model_in_memory_and_trains(release, model, tmp_path):
    python = venvs.build(runs.stack_of(release), tools=runs.TOOLS).python
    variables = environment(HFPATCH_STRICT="1", HF_HUB_OFFLINE="1", CUDA_VISIBLE_DEVICES="", TMPDIR=str(tmp_path))
    command = [python, "-m", "hfpatch", "run", "--", python, "-m", "tests.newer.spread_job", model]
    result = subprocess.run(command, env=variables, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    found = json.loads(result.stdout.splitlines()[-1])
    print(f"accelerate {release}: {found}")
    assert found["spread_over"] == ["0", "1", "cpu", "disk"]
    assert found["logits_error"] < 1e-4
    assert found["trained_on"] == ["cuda:0", "cuda:1"]
    assert found["losses"] == pytest.approx(found["expected_losses"], abs=1e-3)
    assert found["losses"][-1] < found["losses"][0]
