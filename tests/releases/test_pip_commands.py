"""`hfpatch check` against what pip really leaves after two commands. Not part of CI."""

import json
import shlex
import subprocess
import sys
import venv

import pytest
from packaging.utils import canonicalize_name

COMPARED = ("transformers", "datasets", "huggingface-hub", "tokenizers")
UNKNOWN = "gradio_client"  # to hfpatch, which then needs --resolve


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout


@pytest.mark.parametrize(
    "commands",
    [
        ("transformers==4.36.2", "datasets"),
        ("'transformers<5'", "diffusers"),
        ("transformers==4.36.2", "peft datasets"),
        ("transformers==4.45.2", "peft accelerate"),
        ("transformers==4.45.2", "evaluate"),
        ("transformers==4.45.2", "trl"),
        ("transformers==4.45.2", "trl==0.12.2 transformers==4.45.2"),
        ("transformers==4.45.2 trl==0.11.4", "datasets"),
        ("transformers==4.45.2 datasets", "-U datasets"),
        ("transformers==4.45.2", "-U tokenizers==0.20.3"),
        ("transformers==4.45.2", "--force-reinstall tokenizers==0.20.3"),
        ("transformers==4.45.2", "-U --upgrade-strategy eager tokenizers==0.20.3"),
        ("transformers==4.45.2", UNKNOWN),
        (f"transformers==4.45.2 {UNKNOWN}==1.3.0", UNKNOWN),
    ],
    ids=" then ".join,
)
def test_check_judges_what_pip_leaves(commands, tmp_path):
    venv.create(tmp_path / "venv")
    python = tmp_path / "venv/bin/python"
    # pip takes this for torch, and so does not download gigabytes.
    record = next(tmp_path.glob("venv/lib/*/site-packages")) / "torch-2.10.0.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: torch\nVersion: 2.10.0\n")
    pip = (sys.executable, "-m", "pip", "--python", python)
    for command in commands:
        subprocess.run([*pip, "install", "--quiet", "--no-compile", *shlex.split(command)], check=True)
    listed = json.loads(output_of(*pip, "list", "--format=json"))
    installed = {canonicalize_name(each["name"]): each["version"] for each in listed}
    imports = subprocess.run([python, "-c", "import transformers"], capture_output=True).returncode == 0

    (tmp_path / "install.sh").write_text("\n".join(f"pip install {each}" for each in commands))
    (tmp_path / "train.py").write_text("import transformers")
    check = (sys.executable, "-m", "hfpatch", "check", "--json", tmp_path / "install.sh", tmp_path / "train.py")
    assert json.loads(output_of(*check))["verdict"]["starts_with_hfpatch"] is (None if UNKNOWN in commands else imports)
    report = json.loads(output_of(*check, "--resolve"))
    judged = {name: each["version"] for name, each in report["packages"].items()}
    assert report["verdict"]["starts_with_hfpatch"] is imports
    assert {name: judged.get(name) for name in COMPARED} == {name: installed.get(name) for name in COMPARED}
