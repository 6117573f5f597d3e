"""What `hfpatch diagnose` says to do is done, and the job runs again."""

import importlib.metadata
import json
import os
import pickle
import re
import shlex
import subprocess
import sys
import traceback
from pathlib import Path

import pytest
import torch
from packaging.version import Version

from hfpatch.catalog import modules
from hfpatch.catalog.diagnosis import fixes, matching


class Settings:
    pass


@pytest.mark.needs("transformers >=5.0.0")  # which has huggingface_hub 1 or later
def test_a_removed_name(tmp_path):
    hfpatch = shlex.join([sys.executable, "-m", "hfpatch"])
    (tmp_path / "job.py").write_text("from huggingface_hub import HfFolder")
    job = shlex.join([sys.executable, str(tmp_path / "job.py")])
    variables = {name: value for name, value in os.environ.items() if not name.startswith("HFPATCH")}

    def shell(command):
        return subprocess.run(command, shell=True, env=variables, capture_output=True, text=True)

    [found] = json.loads(shell(f"{job} 2>&1 | {hfpatch} diagnose --json").stdout)["patches"]
    [cure] = found["commands"]
    assert shell(cure.replace("hfpatch run", f"{hfpatch} run").replace("COMMAND", job)).returncode == 0


@pytest.mark.needs("transformers >=4.26.0")
@pytest.mark.parametrize("inner", ["cache_utils", "masking_utils", "deepspeed", "modeling_tf_utils"])
def test_a_module_is_called_missing_only_from_releases_that_lack_it(inner):
    installed = importlib.metadata.distribution("transformers")
    spans = modules.releases_without(f"transformers.{inner}")
    is_there = Path(installed.locate_file(f"transformers/{inner}.py")).exists()
    assert spans and is_there != any(each.holds(Version(installed.version)) for each in spans)


@pytest.mark.needs("torch >=2.6.0")
def test_a_file_that_torch_refuses(tmp_path):
    torch.save({"args": Settings()}, tmp_path / "own.pt")
    with pytest.raises(pickle.UnpicklingError) as caught:
        torch.load(tmp_path / "own.pt")
    log = "".join(traceback.format_exception(caught.type, caught.value, caught.tb))
    [match] = matching.diagnose(log.splitlines()).matches
    advice = re.search(r"torch\.serialization\.\w+\(\[THAT_CLASS\]\)", fixes.how_to_fix(match.entry))[0]
    eval(advice, {"torch": torch, "THAT_CLASS": Settings})
    assert type(torch.load(tmp_path / "own.pt")["args"]) is Settings
