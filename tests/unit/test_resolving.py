"""`check --resolve`, `lock` on bare code, and the cures of `diagnose`: with the real uv and an index of the tests'."""

import json
import os
import shlex
import subprocess
import sys

import pytest
import yaml

from hfpatch.cli import main
from hfpatch.project.locking import uv
from tests.unit import package_index
from tests.unit.conftest import CHECKOUT, clean_environment

RELEASES = """
transformers 4.36.2 2023-12-18 py3 huggingface-hub<1
transformers 4.57.6 2026-01-16 py3
accelerate 0.25.0 2023-12-01 py3
datasets 2.15.0 2023-11-16 py3
peft 0.7.1 2023-12-12 py3
trl 0.12.0 2024-11-01 py3 transformers>=4.46
framework 1.0 2023-01-01 py3 transformers<4.40 natsort
natsort 8.0 2022-01-01 py3
scikit-learn 1.6.0 2024-12-09 py3
diffusers 0.25.1 2024-01-17 source
huggingface-hub 0.36.0 2025-10-23 py3
huggingface-hub 1.0.0 2025-10-27 py3
hub-client 1.0 2025-11-01 py3 huggingface-hub>=1
hub-client 0.9 2024-11-01 py3 huggingface-hub
hub-app 1.0 2025-11-01 py3 hub-client
any-hub 1.0 2025-11-01 py3 huggingface-hub
numpy 2.0.0 2024-06-16 py3
kernels 1.0 2022-01-01 source
"""


@pytest.fixture(scope="module")
def server():
    asked = []
    with package_index.serving({"simple": RELEASES}, asked) as address:
        yield address, asked


@pytest.fixture
def asked(server, tmp_path, monkeypatch):
    """The paths that the index is asked for."""
    for name in [each for each in os.environ if each.startswith(("PIP_", "UV_"))]:
        monkeypatch.delenv(name)
    own = {"PIP_CONFIG_FILE": os.devnull, "UV_NO_CONFIG": "1", "UV_CACHE_DIR": str(tmp_path / ".cache")}
    for name, value in {**own, "UV_DEFAULT_INDEX": f"{server[0]}/simple"}.items():
        monkeypatch.setenv(name, value)
    server[1].clear()
    return server[1]


def test_resolve_settles_what_cannot_be_told_without_it(check, asked):
    files = {
        "requirements.txt": "transformers\nframework",
        "train.py": "import natsort\nfrom transformers import AdamW",
    }
    assert (check(files, ".", "--json", code=1)["verdict"]["starts_with_hfpatch"], asked) == (None, [])
    report = check({}, ".", "--json", "--resolve")
    assert report["packages"]["transformers"] == {"version": "4.36.2", "assumed": False, "why": "uv takes it"}
    assert report["verdict"]["starts_without_hfpatch"] is True
    assert "will not start" in check({"train.py": "import tqdm, sklearn"}, ".", "--resolve", code=1)


@pytest.mark.parametrize(("later", "hub", "starts"), [("hub-client", "1.0.0", False), ("any-hub", "0.36.0", True)])
def test_resolve_asks_for_one_command_after_the_other(check, asked, later, hub, starts):
    files = {"install.sh": f"pip install transformers==4.36.2\npip install {later}", "train.py": "import transformers"}
    arguments = ("install.sh", "train.py", "--json", "--python=3.11")
    found = check(files, *arguments, code=1)["verdict"]
    assert found["starts_with_hfpatch"] is None and "--resolve" in found["commands"][0]
    report = check({}, *arguments, "--resolve", code=None)
    assert (report["packages"]["huggingface-hub"]["version"], report["verdict"]["starts_with_hfpatch"]) == (hub, starts)


@pytest.mark.parametrize(
    ("earlier", "later", "hub"),
    [
        ("pip install hub-client==0.9", "hub-app", "0.36.0"),
        ("pip install hub-client==0.9", "hub-client", "0.36.0"),
        ("pip install hub-app 'huggingface-hub<1'", "hub-client", "0.36.0"),
        ("pip install --no-deps hub-client==0.9", "hub-app", "0.36.0"),
        ("pip install 'hub-client @ git+https://example.org/client.git'", "hub-app", "0.36.0"),
        ("pip install hub-client==0.9", "-U hub-app", "0.36.0"),
        ("pip install hub-app 'huggingface-hub<1'", "-U hub-client", "1.0.0"),
        ("pip install hub-app 'huggingface-hub<1'", "'hub-client>=1'", "1.0.0"),
        ("pip install hub-client==0.9", "--force-reinstall hub-app", "1.0.0"),
    ],
)
def test_resolve_keeps_every_installed_package_that_fits(check, asked, earlier, later, hub):
    """Also one that hfpatch does not know, whose newest release would lift the hub."""
    commands = f"pip install transformers==4.36.2\n{earlier}\npip install {later}"
    files = {"install.sh": commands, "train.py": "import transformers"}
    report = check(files, "install.sh", "train.py", "--json", "--python=3.11", "--resolve", code=None)
    assert report["packages"]["huggingface-hub"]["version"] == hub
    assert any("replaces" in each for each in report["notes"]) == (hub == "1.0.0")


def test_resolve_does_not_blame_the_index_for_a_release_of_conda(check, asked):
    commands = "conda install natsort==7.0.0\npip install transformers==4.36.2"
    files = {"install.sh": commands, "train.py": "import natsort, transformers"}
    report = check(files, "install.sh", "train.py", "--json", "--python=3.11", "--resolve", code=None)
    assert report["verdict"]["starts_with_hfpatch"] is True


def test_resolve_builds_nothing(check, asked):
    report = check({"r.txt": "transformers\nkernels"}, "r.txt", "--json", "--resolve", code=None)
    assert report["packages"]["transformers"]["version"] == "4.57.6" and "need: kernels" in report["notes"][0]
    assert not [each for each in asked if each.endswith(".tar.gz")]


def test_a_library_without_a_wheel_still_brings_what_hfpatch_knows_of(check, asked):
    report = check({"r.txt": "diffusers==0.25.1"}, "r.txt", "--json", "--resolve", "--python=3.11")
    assert [each["id"] for each in report["verdict"]["obstacles"]] == ["diffusers-imports-on-new-hub"]


def test_resolve_gives_a_real_conflict_in_uvs_words(check, asked):
    found = check({"r.txt": "framework\ntrl"}, "r.txt", "--json", "--resolve", code=1)["verdict"]
    assert found["starts_with_hfpatch"] is False and "transformers<4.40" in found["obstacles"][0]["text"]


FORK = {
    "requirements.txt": "transformers",
    "train.py": "import sys\nsys.path.append('peft/src')\nfrom peft import Ours",
    "peft/src/peft/__init__.py": "class Ours: ...",
}
NO_DEPS = {"Dockerfile": "RUN pip install transformers==4.36.2\nRUN pip install --no-deps trl==0.12.0"}


@pytest.mark.parametrize(
    ("files", "given", "said"),
    [
        ({"prune.py": "import transformers\nfrom datasets import load_dataset"}, ".", "datasets==2.15.0"),
        ({"prune.py": "import transformers\nfrom datasets import load_dataset"}, "prune.py", "datasets==2.15.0"),
        ({"README.md": "```\npip install transformers natsort\n```"}, ".", "natsort==8.0"),
        (
            {"requirements.txt": "transformers", "a/run.py": "def main():\n    import deepspeed"},
            ".",
            "imports deepspeed",
        ),
        (FORK, ".", "peft is the project's own"),
        (NO_DEPS, ".", "pip install --no-deps trl==0.12.0"),
    ],
)
def test_lock_takes_the_same_projects(asked, tmp_path, monkeypatch, capsys, files, given, said):
    monkeypatch.chdir(tmp_path)
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert main(["lock", given, "--date=2023-12-21"]) == 0
    locked = capsys.readouterr().out
    assert "\ntransformers==4.36.2" in locked and said in locked and "\npeft" not in locked


@pytest.mark.parametrize("script", ["import natsort", "from ours import tools"])
def test_the_cure_for_a_missing_module_works(asked, tmp_path, monkeypatch, capsys, script):
    monkeypatch.chdir(tmp_path)
    for name, text in {"scripts/job.py": script, "ours/tools.py": ""}.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text)
    subprocess.run([uv.find(), "venv", "-q", "--python", sys.executable, "env"], check=True)
    job = "env/bin/python scripts/job.py"

    def shell(command):
        return subprocess.run(command, shell=True, env=clean_environment(VIRTUAL_ENV="env"), capture_output=True)

    (tmp_path / "log").write_bytes(shell(job).stderr)
    assert main(["diagnose", "log", "--json"]) == 1
    [cure] = json.loads(capsys.readouterr().out)["patches"][0]["commands"]
    cured = cure.replace("COMMAND", job) if "COMMAND" in cure else f"{shlex.quote(uv.find())} {cure} && {job}"
    assert shell(cured).returncode == 0


def test_without_input_check_takes_this_folder(tmp_path):
    (tmp_path / "requirements.txt").write_text("transformers==4.19.2")
    command, variables = [sys.executable, "-m", "hfpatch", "check"], clean_environment(PYTHONPATH=str(CHECKOUT))
    done = subprocess.run(command, cwd=tmp_path, env=variables, stdin=subprocess.DEVNULL, capture_output=True)
    assert (done.returncode, b"4.19.2 is older" in done.stdout) == (1, True)


def test_the_hooks_command_reads_no_input(check):
    """pre-commit gives it an empty pipe."""
    [hook] = yaml.safe_load((CHECKOUT / ".pre-commit-hooks.yaml").read_text())
    assert (hook["entry"], hook["pass_filenames"]) == ("hfpatch check", False)
    assert check({"requirements.txt": "transformers", "a.py": "import natsort"}, *hook["args"], code=1).startswith(
        "a.py"
    )
