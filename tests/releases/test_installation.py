"""Installed as a user would, and run far from the checkout."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from lab.cache import CHECKOUT, environment
from lab.environments import stacks, venvs

STACKS = {"3.8": stacks.around("accelerate", "0.17.1"), "3.12": stacks.around("accelerate", "1.10.1")}
SCRIPT = """
import hfpatch, torch, accelerate, sys
accelerator = accelerate.Accelerator()
accelerator.prepare(accelerator.prepare(torch.nn.Linear(1, 1)))
print(sys.version_info[:2], len(accelerator._models), hfpatch.__file__)
"""


def run(*command, cwd, **variables):
    variables = {name: value for name, value in environment(**variables).items() if name != "PYTHONPATH"}
    result = subprocess.run(command, cwd=cwd, env=variables, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    repository = folder / "repository"
    shutil.copytree(CHECKOUT, repository, ignore=shutil.ignore_patterns(".*", "__pycache__", "build", "*.egg-info"))
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for command in (("init",), ("add", "."), (*identity, "commit", "--no-gpg-sign", "--message=Test")):
        run("git", *command, cwd=repository)
    venvs.uv("build", repository, "--out-dir", folder)  # the wheel, by way of the source archive
    [wheel] = folder.glob("*.whl")
    return {"wheel": [wheel], "git": [f"git+{repository.as_uri()}"], "editable": ["--editable", repository]}


@pytest.mark.parametrize(
    ("version", "source"),
    [
        ("3.8", "wheel"),
        ("3.12", "editable"),
        pytest.param("3.8", "git", marks=pytest.mark.slow),
        pytest.param("3.12", "wheel", marks=pytest.mark.slow),
        pytest.param("3.12", "git", marks=pytest.mark.slow),
    ],
)
def test_it_patches(version, source, sources, tmp_path):
    built = venvs.build(STACKS[version])
    prefix = tmp_path / "environment"
    venvs.uv("venv", "--seed", "--system-site-packages", "--python", built.base, prefix)
    (prefix / f"lib/python{version}/site-packages/stack.pth").write_text(
        "".join(f"{each}\n" for each in built.packages)
    )
    python, hfpatch = prefix / "bin" / "python", prefix / "bin" / "hfpatch"

    installed = run(python, "-m", "pip", "install", *sources[source], cwd=tmp_path).stdout.splitlines()[-1]
    # The stack has the others, and none of its pins may move.
    assert [name.partition("-")[0] for name in installed.split()[2:]] == ["hfpatch", "resolvelib"]
    assert "accumulation" in run(hfpatch, "explain", "free-memory-resets-step", cwd=tmp_path).stdout  # its README
    (tmp_path / "pyproject.toml").write_text('[project]\ndependencies = ["accelerate==1.10.1"]')
    assert "1.10.1" in run(hfpatch, "check", "pyproject.toml", cwd=tmp_path).stdout
    printed = run(python, "-c", SCRIPT, cwd=tmp_path, HFPATCH_STRICT="1").stdout.strip()
    assert printed.startswith(f"({version.replace('.', ', ')}) 1 ")
    assert CHECKOUT not in Path(printed.split()[-1]).parents

    def active_at_start():
        result = run(python, "-c", "import sys; print('hfpatch' in sys.modules)", cwd=tmp_path)
        assert result.stderr == ""
        return result.stdout == "True\n"

    assert not active_at_start()
    assert run(hfpatch, "run", "--", python, "-c", "import sys; sys.modules['hfpatch']", cwd=tmp_path).stderr == ""
    run(hfpatch, "install", cwd=tmp_path)
    assert active_at_start()
    run(python, "-m", "pip", "uninstall", "--yes", "hfpatch", cwd=tmp_path)
    assert not active_at_start()
    assert not os.path.exists(hfpatch)
