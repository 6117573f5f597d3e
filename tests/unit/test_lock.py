"""`hfpatch lock`, with the real uv and git, against an index that the tests serve."""

import io
import os
import re
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from hfpatch.cli import main
from hfpatch.project.locking import uv
from tests.unit import package_index

DATED = """
tool 1.0 2023-01-10 py3 helper
tool 2.0 2023-06-10 py3 helper
tool 3.0 2024-06-10 py3 helper>=2
fschat 1.0 2022-01-01 py3
helper 1.0 2022-01-01 py3
helper 1.5 2023-06-11 py3
helper 2.0 2024-08-20 py3
native 1.0 2022-01-01 cp39,source
kernels 1.0 2022-01-01 source
for-windows 1.0 2022-01-01 cp27
zlib 9.0 2022-01-01 py3
transformers 4.28.1 2023-04-14 py3 numpy
transformers 4.31.0 2023-07-18 py3 numpy
accelerate 0.21.0 2023-07-13 py3 torch
accelerate 1.9.0 2025-07-16 py3 torch
accelerate 1.10.0 2025-08-07 py3 torch
accelerate 1.10.1 2025-08-25 py3 torch
torch 2.0.1 2023-05-08 cp39,cp310 typing-extensions
torch 2.7.0 2025-04-23 cp310,cp312 typing-extensions>=4.10
torchvision 0.15.2 2023-05-08 py3 torch==2.0.1
torchvision 0.22.0 2025-04-23 py3 torch==2.7.0
typing-extensions 4.5.0 2023-02-15 py3
typing-extensions 4.13.0 2025-03-26 py3
numpy 1.24.0 2022-12-18 py3
numpy 2.0.0 2024-06-16 py3
peft 0.2.0 2023-03-09 py3
peft 0.3.0 2023-05-03 py3
setuptools 67.0.0 2023-01-27 py3
setuptools 82.0.0 2025-01-01 py3
pyyaml 6.0 2021-10-13 py3
einops 0.6.0 2022-11-09 py3
datasets 2.19.0 2024-04-19 py3
stranger 1.0 2022-01-01 py3
inhouse 1.0 2022-01-01 py3 stranger
inhouse 99.0 2022-01-01 py3 stranger
inhouse-core 99.0 2022-01-01 source
early 1.0 2022-01-01 py3
early 2.0rc1 2022-02-01 py3
"""
PRIVATE = """
inhouse 1.0 2022-01-01 py3,cp310 inhouse-core helper
inhouse-core 1.0 2022-01-01 py3
"""
INDEXES = {
    "dated": DATED,
    "undated": re.sub(r"\d{4}-\d\d-\d\d", "-", DATED),
    "builds": "torch 2.0.1+cu118 - cp310 typing-extensions\nhelper 9.0 - py3",
    "empty": "",
    "private": PRIVATE,
    "guarded": PRIVATE.replace("2022-01-01", "-"),
    "with-tool": f"{PRIVATE}tool 0.1 2022-01-01 py3",
}


@pytest.fixture(scope="module")
def server():
    with package_index.serving(INDEXES) as address:
        yield address


class Locked:
    def __init__(self, text):
        self.text = text
        self.pins = dict(re.findall(r"^([\w-]+)==(\S+)", text, re.MULTILINE))
        self.urls = dict(re.findall(r"^([\w-]+) @ (\S+)", text, re.MULTILINE))
        self.header = " ".join(" ".join(line[1:] for line in text.splitlines() if line.startswith("#")).split())


@pytest.fixture
def lock(server, tmp_path, tmp_path_factory, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name in [each for each in os.environ if re.match("PIP_|UV_|GIT_|.*_proxy$", each, re.IGNORECASE)]:
        monkeypatch.delenv(name)
    settings = {
        "PIP_INDEX_URL": f"{server}/dated",
        "UV_CACHE_DIR": str(tmp_path_factory.getbasetemp() / "uv"),
        "UV_NO_CONFIG": "1",
        "UV_HTTP_RETRIES": "0",
        "PATH": os.defpath,
        "GIT_CEILING_DIRECTORIES": str(tmp_path.parent),
        **dict.fromkeys(("PIP_CONFIG_FILE", "GIT_CONFIG_GLOBAL"), os.devnull),
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)

    def run(contents, *arguments, code=0, python="3.10"):
        write({"requirements.txt": contents} if isinstance(contents, str) else contents)
        found = main(["lock", *[f"--python={python}"] * bool(python), *arguments])
        out, err = capsys.readouterr()
        assert found == code, out + err
        assert package_index.PASSWORD not in out + err
        if code:
            assert out == "" and all(line.startswith("hfpatch: ") for line in err.splitlines())
            return err.splitlines()[-1]
        assert "resolving as of" in err
        return Locked(out)

    return run


def write(contents):
    for name, data in contents.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(data.encode() if isinstance(data, str) else data)


def git(*arguments, day="2020-01-01"):
    variables = {**os.environ, "GIT_COMMITTER_DATE": f"{day}T12:00:00Z"}
    command = ["git", "-c", "user.name=lab", "-c", "user.email=lab@example.org", *arguments]
    return subprocess.run(command, env=variables, check=True, capture_output=True, text=True).stdout.strip()


def commit(day, contents, folder="."):
    write({f"{folder}/{name}": text for name, text in contents.items()})
    for step in (["init"], ["add", "."], ["commit", "-m", day]):
        git("-C", folder, *step, day=day)
    return git("-C", folder, "rev-parse", "HEAD")


def test_the_day_is_that_of_the_last_commit_to_the_requirements(lock):
    commit("2023-02-01", {"requirements.txt": "-r base.txt", "base.txt": "helper"})
    commit("2023-06-10", {"base.txt": "tool"})
    commit("2024-09-01", {"README": "much later"})
    locked = lock({})
    assert locked.pins == {"tool": "2.0", "helper": "1.0"}  # that day's uploads count, and the next day's do not
    assert "Day: 2023-06-10, the day of the last commit to base.txt" in locked.header
    assert lock({}, "--date=2023-06-09").pins["tool"] == "1.0"
    for day, old, new in (("2024-10-01", "requirements.txt", "all.txt"), ("2024-11-01", "all.txt", "requirements.txt")):
        git("mv", old, new)
        commit(day, {})
    assert "Day: 2023-06-10" in lock({}).header


def test_a_shallow_clone_does_not_know_that_day(lock):
    commit("2023-02-01", {"requirements.txt": "tool==1.0"}, "whole")
    commit("2024-09-01", {"README": "much later"}, "whole")
    git("clone", "--depth=1", Path("whole").resolve().as_uri(), "shallow")
    locked = lock({}, "shallow")
    assert locked.pins["helper"] == "1.0" and "git fetch --unshallow" in locked.header


def test_with_no_history_it_is_the_day_of_the_newest_exact_pin(lock):
    locked = lock("tool\nhelper==1.5\nnumpy==1.24.0")
    assert locked.pins["tool"] == "2.0"
    assert "Day: 2023-06-11, the day of the newest exact pin, helper 1.5" in locked.header
    locked = lock("tool")
    assert locked.pins["tool"] == "3.0" and "give --date" in locked.header


def test_it_moves_on_to_the_first_day_on_which_the_pins_can_be_met(lock):
    locked = lock("tool==3.0")
    assert "Day: 2024-08-20, the first day on which the pins can be met. They cannot on 2024-06-10" in locked.header


def test_it_names_a_python_that_has_the_wheels(lock):
    assert "Python: 3.9." in lock("native==1.0\ntorch==2.0.1", python=None).header
    assert "pip will build these, which have no wheel: native==1.0" in lock("native==1.0").header
    assert "torch==2.0.1" in lock("torch==2.0.1", python="3.12", code=2)


def test_it_adds_what_the_stack_needs(lock):
    locked = lock("transformers==4.31.0\ntorch")
    assert (locked.pins["accelerate"], locked.pins["setuptools"]) == ("0.21.0", "67.0.0")
    assert "Added accelerate: Trainer needs accelerate" in locked.header
    assert "accelerate" not in lock("transformers==4.28.1\ntorch", "--date=2023-08-01").pins
    assert "accelerate" in lock("transformers==4.31.0").pins
    assert "accelerate" not in lock({"count.py": "from transformers import BertTokenizer"}).pins


def test_an_override_wins_and_gives_the_day(lock):
    text = "[project]\ndependencies = ['tool<2']\n[tool.uv]\noverride-dependencies = ['tool==2.0']"
    locked = lock({"pyproject.toml": text})
    assert locked.pins == {"tool": "2.0", "helper": "1.0"} and "hfpatch-" not in locked.text


def test_a_build_that_no_index_has_becomes_the_plain_one(lock):
    locked = lock("torch==2.0.1+cu118")
    assert locked.pins["torch"] == "2.0.1" and "No index here has torch==2.0.1+cu118" in locked.header


def test_a_declared_package_under_another_name_is_not_asked_for(lock):
    locked = lock({"requirements.txt": "fschat==1.0", "train.py": "import fastchat, stranger"})
    assert "also imports stranger." in locked.header


def test_it_adds_what_the_code_imports_and_runs_none_of_it(lock):
    code = "open('ran', 'w')\nimport os, yaml, mine, stranger, pkg_resources, datasets\n"
    code += "try:\n import einops\nexcept ImportError: pass"
    files = {"requirements.txt": "helper==1.5\n-e .", "train.py": code, "mine.py": "", "setup.py": "open('ran', 'w')"}
    locked = lock(files)
    assert set(locked.pins) == {"helper", "pyyaml", "setuptools"} and not Path("ran").exists()
    assert "Added pyyaml: train.py:2 imports it" in locked.header and "also imports stranger." in locked.header
    assert "Not added, since no release of that day fits: datasets" in locked.header
    assert locked.text.endswith("\n-e .\n")
    assert lock({}, "--date=2025-06-01").pins["setuptools"] == "67.0.0"


def test_it_avoids_an_advisory_where_the_pins_allow(lock):
    locked = lock("torch==2.0.1\naccelerate\nnumpy", "--date=2025-08-10")
    assert (locked.pins["numpy"], locked.pins["accelerate"]) == ("1.24.0", "1.9.0")
    assert "Avoided wheels-need-numpy-1" in locked.header and "Warning" not in locked.header
    locked = lock("torch==2.0.1\naccelerate>=1.10\nnumpy==2.0.0", "--date=2025-08-10")
    assert (locked.pins["numpy"], locked.pins["accelerate"]) == ("2.0.0", "1.10.1")
    assert "Warning: A wheel that was built for numpy 1" in locked.header


def test_newest_keeps_the_day_for_the_rest(lock):
    pins = "torch==2.0.1+cu118\ntorchvision==0.15.2\ntyping-extensions==4.5.0\ntransformers==4.31.0\ntool"
    locked = lock(pins, "--newest=Torch", python=None)
    wanted = {"torch": "2.7.0", "torchvision": "0.22.0", "typing-extensions": "4.13.0"}
    assert locked.pins == {
        **wanted,
        "transformers": "4.31.0",
        "accelerate": "0.21.0",
        "numpy": "1.24.0",
        "tool": "2.0",
        "helper": "1.5",
    }
    assert "Python: 3.10." in locked.header and "typing-extensions==4.5.0 of requirements.txt:3" in locked.header
    assert re.search("need these patches: .*trainer-resumes-on-new-torch", locked.header)
    assert "nonesuch" in lock("tool", "--newest=nonesuch", code=2)


def test_a_package_that_builds_against_torch_is_left_for_afterwards(lock):
    locked = lock("kernels==1.0\nhelper==1.0")
    assert locked.pins == {"helper": "1.0"} and "pip install --no-build-isolation kernels==1.0" in locked.header


def test_a_branch_is_taken_as_of_the_day(lock):
    project = "[project]\nname = 'forked'\nversion = '{}'\ndependencies = ['helper']\n"
    then = commit("2023-03-01", {"pyproject.toml": project.format(1)}, ".fork")
    commit("2024-03-01", {"pyproject.toml": project.format(2)}, ".fork")
    address = Path(".fork").resolve().as_uri()
    locked = lock(f"git+{address}#egg=forked", "--date=2023-04-15")
    assert f"forked @ git+{address}@{then}" in locked.text and locked.pins == {"helper": "1.0"}
    assert "the repository cannot be read" in lock(f"git+{address}-gone", code=2)


def test_the_next_release_stands_for_a_librarys_main_branch(lock, monkeypatch):
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")  # so that nothing can reach that address
    assert lock("git+https://github.com/huggingface/peft.git", "--date=2023-04-15").pins == {"peft": "0.3.0"}


@pytest.mark.parametrize(
    "contents",
    [
        {"requirements.txt": "Tool == 2.0  # ours\r\nnumpy==2.0.0; python_version<'3'\r\n".encode("utf-16")},
        {"environment.yml": "dependencies:\n- python=3.10\n- zlib=9.0\n- pip\n- pip:\n  - tool==2.0"},
        {"pyproject.toml": "[project]\nname = 'x'\ndependencies = ['tool==2.0']"},
        {"setup.py": "setup(install_requires=['tool==2.0'])"},
        {"Dockerfile": "FROM python:3.10\nRUN pip install tool==2.0"},
        {"uv.lock": "[[package]]\nname = 'tool'\nversion = '2.0'\n[[package]]\nname = 'for-windows'\nversion = '1.0'"},
        {"requirements.txt": "tool==2.0\nhelper @ file:///build/helper_1/work\nconda @ file:///build/conda_1/work"},
    ],
    ids=lambda contents: next(iter(contents)),
)
def test_it_reads_what_check_reads(lock, contents):
    assert lock(contents).pins == {"tool": "2.0", "helper": "1.0"}


def test_standard_input_constraints_and_hashes(lock, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"tool --hash=sha256:00\n-c limits.txt")))
    locked = lock({"limits.txt": "helper<1.5\nnumpy==1.24.0"}, "-", "--date=2023-12-01")
    assert locked.pins == {"tool": "2.0", "helper": "1.0"} and locked.text.count("--hash=sha256:") == 2
    assert "hfpatch-" not in locked.text


def test_sources_without_dates_give_only_what_is_pinned_to_them(lock, server, monkeypatch):
    name, data = package_index.wheel("helper", "8.0")
    monkeypatch.setenv("PIP_FIND_LINKS", str(Path("wheels").resolve()))
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", f"{server.replace('//', '//ada:secret@')}/builds")
    locked = lock({"requirements.txt": "tool==2.0", f"wheels/{name}": data})
    assert locked.pins["helper"] == "1.0" and "secret" not in locked.text
    monkeypatch.delenv("PIP_EXTRA_INDEX_URL")
    locked = lock(f"--extra-index-url {server}/builds\ntorch==2.0.1+cu118\ntool")
    assert (locked.pins["torch"], locked.pins["tool"], locked.pins["helper"]) == ("2.0.1+cu118", "1.0", "1.0")
    assert f"\n--extra-index-url {server}/builds\n" in locked.text


def test_the_files_index_outranks_pips_and_uvs_own_outranks_both(lock, server, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", f"{server}/empty")
    assert lock(f"-i {server}/dated\nhelper==1.0").pins == {"helper": "1.0"}
    monkeypatch.setenv("UV_DEFAULT_INDEX", f"{server}/dated")
    assert lock("helper==1.0").pins == {"helper": "1.0"}


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("tool==1.0\ntool>=2", "requirements.txt:1: tool==1.0 contradicts tool>=2 at requirements.txt:2"),
        (
            "tool==3.0\nhelper==1.0",
            "cannot be met on any day (for Python 3.10): Because tool",
        ),
        ("helper\ntool==7.0", "requirements.txt:2: the index cannot give tool==7.0"),
        ("nonesuch", "nonesuch was not found"),
        ("# nothing", "it names no package"),
        ("./gone", "./gone does not exist"),
        ({"Pipfile": '[packages]\n"x\\n--no-index" = "*"'}, "is not a requirement"),
    ],
)
def test_what_cannot_be_locked_gets_one_message(lock, contents, message):
    assert message in lock(contents, code=2)


@pytest.mark.parametrize("pins", ["tool", "tool==2.0", "helper==1.0"])
def test_an_index_without_dates(lock, server, monkeypatch, pins):
    monkeypatch.setenv("PIP_INDEX_URL", f"{server}/undated")
    assert "the index gives no upload date for" in lock(pins, code=2)


def test_no_index(lock, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("PIP_INDEX_URL", f"http://ada:secret@127.0.0.1:{closed.getsockname()[1]}/simple")
        message = lock("tool", code=2)
    assert "the package index cannot be reached" in message and "secret" not in message
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    assert "no index" in lock("tool", code=2)


def test_no_uv(lock, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "uv", None)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "lock needs uv" in lock("tool", code=2)


def test_it_writes_only_the_file_that_is_named_and_only_a_whole_lock(lock):
    lock({"requirements.txt": "tool==7.0", "locked.txt": "earlier"}, "-o", "locked.txt", code=2)
    assert Path("locked.txt").read_text() == "earlier"
    assert "its folder does not exist" in lock("tool==2.0", "-o", "gone/locked.txt", code=2)
    assert lock({}, "-o", "locked.txt").text == ""
    assert Path("locked.txt").read_text() == lock({}).text
    assert sorted(os.listdir()) == ["locked.txt", "requirements.txt"]


def test_the_lock_installs(lock, server):
    lock({"caf\xe9\n--no-index.txt": "tool==2.0"}, "caf\xe9\n--no-index.txt", "-o", "locked.txt")
    command = [uv.find(), "pip", "install", "--python", sys.executable, "--target=site", "-i", f"{server}/dated"]
    subprocess.run([*command, "-r", "locked.txt"], check=True)
    assert sorted(each.name for each in Path("site").glob("*-info")) == ["helper-1.0.dist-info", "tool-2.0.dist-info"]


def test_options_are_read_as_pip_reads_them(lock, server, monkeypatch):
    locked = lock(f"-i {server}/dated --extra-index-url {server}/builds\ntorch==2.0.1+cu118")
    assert locked.pins["torch"] == "2.0.1+cu118"
    assert (lock("early").pins, lock("--pre\nearly").pins) == ({"early": "1.0"}, {"early": "2.0rc1"})
    dockerfile = {"Dockerfile": "FROM python:3.10\nRUN uv pip install --system --link-mode copy --extra x early"}
    assert lock(dockerfile, "Dockerfile").pins == {"early": "1.0"}


def test_an_empty_variable_does_not_erase_pips_index(lock, server, monkeypatch):
    write({"bin/pip": f"#!/bin/sh\necho \"global.index-url='{server}/dated'\"", "app/requirements.txt": "early"})
    Path("bin/pip").chmod(0o755)
    monkeypatch.setitem(sys.modules, "pip", None)
    monkeypatch.setenv("PATH", f"{Path('bin').resolve()}:{os.defpath}")
    monkeypatch.setenv("PIP_INDEX_URL", "")
    monkeypatch.delenv("PIP_CONFIG_FILE")
    monkeypatch.chdir("app")
    assert lock({}).pins == {"early": "1.0"}


def test_a_space_in_the_temporary_folder(lock, monkeypatch, tmp_path):
    write({"a b/x": ""})
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "a b"))
    assert lock({"requirements.txt": "tool==2.0\n-c c.txt", "c.txt": "helper<1.5"}).pins["helper"] == "1.0"


def test_hashes_give_way_to_a_folder(lock):
    locked = lock({"requirements.txt": "-e ./own\nhelper==1.0 --hash=sha256:00", "own/pyproject.toml": "[project]"})
    assert "--hash" not in locked.text and "-e ./own" in locked.text and "It has no hashes" in locked.header
