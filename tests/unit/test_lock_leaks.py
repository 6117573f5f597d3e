"""`lock` takes no stranger's package. `lock` and `check` run none of the project's code, and show no secret.

The usual index has a stranger's inhouse 1.0 and 99.0, which need `stranger`, and a stranger's inhouse-core.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from hfpatch.project.locking import uv
from tests.unit import package_index
from tests.unit.conftest import CHECKOUT
from tests.unit.package_index import BACKEND, PASSWORD
from tests.unit.test_lock import commit, git, lock, server, write  # noqa: F401

# ruff: noqa: F811

PROJECT = "[project]\nname = 'app'\nversion = '0'\ndependencies = ['tool==2.0', 'inhouse']\n"
CORP = "name = 'corp'\nurl = 'PRIVATE'\n"
EXPLICIT = f"[[tool.uv.index]]\n{CORP}explicit = true\n[tool.uv.sources]\n"
POETRY = "[tool.poetry.dependencies]\ntool = '2.0'\n"
LOCKED = "[[package]]\nname = 'tool'\nversion = '2.0'\n[[package]]\nname = 'inhouse'\nversion = '1.0'\n"
PLAIN = "tool==2.0\ninhouse\n"
DOCKER = "FROM python:3.10\nRUN pip install tool==2.0\n"
INHOUSE = "[project]\nname = 'inhouse'\nversion = '0.1'\ndependencies = ['early']\n"
PIPENV_LOCK = {
    "_meta": {"sources": [{"name": "pypi", "url": "https://pypi.org/simple"}, {"name": "corp", "url": "PRIVATE"}]},
    "default": {"tool": {"version": "==2.0"}, "inhouse": {"version": "==1.0", "index": "corp"}},
}
FROM_AN_INDEX = {
    "uv": {"pyproject.toml": f"{PROJECT}{EXPLICIT}inhouse = {{index = 'corp'}}"},
    "uv-marker": {"pyproject.toml": f"{PROJECT}{EXPLICIT}inhouse = [{{index = 'corp', marker = \"os_name != 'x'\"}}]"},
    "uv-override": {
        "pyproject.toml": f"{PROJECT}[tool.uv]\noverride-dependencies = ['inhouse==1.0']\n"
        f"{EXPLICIT}inhouse = {{index = 'corp'}}"
    },
    "uv-exported": {"requirements.txt": PLAIN, "pyproject.toml": f"{PROJECT}{EXPLICIT}inhouse = {{index = 'corp'}}"},
    "uv-first-index": {"requirements.txt": PLAIN, "uv.toml": f"[[index]]\n{CORP}"},
    "uv-lock": {"uv.lock": LOCKED + "source = {registry = 'PRIVATE'}"},
    "poetry": {
        "pyproject.toml": f"{POETRY}inhouse = {{version = '*', source = 'corp'}}\n"
        f"[[tool.poetry.source]]\n{CORP}priority = 'explicit'"
    },
    "poetry-supplemental": {"pyproject.toml": f"{POETRY}inhouse = '*'\n[[tool.poetry.source]]\n{CORP}"},
    "poetry-lock": {"poetry.lock": LOCKED + "[package.source]\ntype = 'legacy'\nurl = 'PRIVATE'"},
    "pdm": {"pyproject.toml": f"{PROJECT}[[tool.pdm.source]]\n{CORP}include_packages = ['in*']"},
    "pipenv": {
        "Pipfile": f"[[source]]\nname = 'pypi'\nurl = 'https://pypi.org/simple'\n[[source]]\n{CORP}"
        "[packages]\ntool = '==2.0'\ninhouse = {version = '*', index = 'corp'}"
    },
    "pipenv-lock": {"Pipfile.lock": json.dumps(PIPENV_LOCK)},
    "pixi": {"pixi.toml": "[pypi-dependencies]\ntool = '==2.0'\ninhouse = {version = '*', index = 'PRIVATE'}"},
    "conda": {"environment.yml": "dependencies:\n- pip:\n  - --extra-index-url PRIVATE\n  - tool==2.0\n  - inhouse"},
    "extra-index": {"requirements.txt": f"--extra-index-url PRIVATE\n{PLAIN}"},
    "main-index": {"requirements.txt": f"-i PRIVATE\n--extra-index-url USUAL\n{PLAIN}"},
    "pip-conf": {"requirements.txt": PLAIN, "pip.conf": "[global]\nextra-index-url = PRIVATE"},
    "docker": {"Dockerfile": f"{DOCKER}RUN pip install inhouse -i PRIVATE\nRUN pip install 'inhouse>=1'"},
    "docker-env": {"Dockerfile": f"{DOCKER}ENV A=1 PIP_INDEX_URL=PRIVATE\nRUN pip install inhouse"},
    "docker-config": {
        "Dockerfile": f"{DOCKER}RUN pip config set global.extra-index-url PRIVATE && pip install inhouse"
    },
}
FROM_A_FOLDER = {
    "workspace": {
        "pyproject.toml": f"{PROJECT}[tool.uv.workspace]\nmembers = ['libs/*']\n"
        "[tool.uv.sources]\ninhouse = {workspace = true}"
    },
    "uv-path": {"pyproject.toml": f"{PROJECT}[tool.uv.sources]\ninhouse = [{{path = 'libs/ours'}}]"},
    "uv-lock": {"uv.lock": LOCKED + "source = {editable = 'libs/ours'}"},
    "poetry-lock": {"poetry.lock": LOCKED + "[package.source]\ntype = 'directory'\nurl = 'libs/ours'"},
    "hatch": {"pyproject.toml": PROJECT.replace("'inhouse'", "'inhouse @ {root:uri}/libs/ours'")},
    "unnamed": {"requirements.txt": f"{PLAIN}-e libs/ours"},
    "pip-list": {"requirements.txt": "Package Version Editable project location\ntool 2.0\ninhouse 1.0 HERE/libs/ours"},
}


def placed(contents, server, private):
    places = {"PRIVATE": private, "USUAL": f"{server}/dated", "HERE": os.getcwd()}
    for name, place in places.items():
        contents = {file: text.replace(name, place) for file, text in contents.items()}
    return contents


def with_user(server, user):
    return server.replace("//", f"//{user}@")


@pytest.mark.parametrize("name", FROM_AN_INDEX)
def test_a_package_of_the_projects_index_comes_from_there(lock, server, name):
    locked = lock(placed(FROM_AN_INDEX[name], server, f"{server}/private"))
    assert locked.pins == {"tool": "2.0", "helper": "1.0"}
    assert locked.urls["inhouse"].startswith(f"{server}/private/inhouse-1.0-cp310-none-any.whl#sha256=")
    assert locked.urls["inhouse-core"].startswith(f"{server}/private/") and "left out" not in locked.header.lower()
    assert f"Only from {server}/private: " in locked.header


@pytest.mark.parametrize("name", ["uv", "extra-index", "docker"])
def test_an_index_with_a_password_and_no_dates(lock, server, name, monkeypatch):
    contents = placed(FROM_AN_INDEX[name], server, with_user(server, "ada:${TOK}") + "/guarded")
    monkeypatch.setenv("UV_CACHE_DIR", os.path.abspath("cache"))
    assert "asks for credentials" in lock(contents, code=2)
    monkeypatch.setenv("TOK", PASSWORD)
    assert "Set these variables before you install: TOK." in lock({}, "-o", "l.txt").text + Path("l.txt").read_text()
    assert PASSWORD not in Path("l.txt").read_text()
    command = [uv.find(), "pip", "install", "--python", sys.executable, "--python-version=3.10", "--target=site"]
    subprocess.run([*command, "-i", f"{server}/dated", "--index-strategy=unsafe-best-match", "-r", "l.txt"], check=True)
    installed = sorted(each.name[: -len(".dist-info")] for each in Path("site").glob("*-info"))
    assert installed == ["helper-1.0", "inhouse-1.0", "inhouse_core-1.0", "tool-2.0"]


def test_an_index_belongs_to_its_own_command(lock, server):
    locked = lock(
        {"Dockerfile": f"FROM python:3.10\nRUN pip install inhouse -i {server}/with-tool\nRUN pip install tool"}
    )
    assert (locked.pins["tool"], sorted(locked.urls)) == ("3.0", ["inhouse", "inhouse-core"])


def test_a_mirror_without_dates_keeps_the_day(lock, server):
    locked = lock(f"--extra-index-url {server}/undated\ntool", "--date=2023-06-10")
    assert (locked.pins, locked.urls) == ({"tool": "2.0", "helper": "1.0"}, {})
    text = f"{PROJECT.replace('inhouse', 'numpy')}{EXPLICIT}numpy = {{index = 'corp'}}"
    locked = lock(placed({"pyproject.toml": text}, server, f"{server}/undated"), "pyproject.toml")
    assert locked.urls["numpy"].startswith(f"{server}/undated/numpy-1.24.0-")


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ({"requirements.txt": "--extra-index-url PRIVATE\ninhouse>=2"}, "cannot be met"),
        ({"requirements.txt": "inhouse==1.0+corp"}, "the index cannot give"),
        ({"pyproject.toml": f"{PROJECT}{EXPLICIT}tool = {{index = 'corp'}}"}, "tool is not in"),
        ({"pyproject.toml": f"{PROJECT}{EXPLICIT}inhouse = {{index = 'other'}}"}, "which no file here defines"),
        ({"pyproject.toml": f"{PROJECT}{EXPLICIT}inhouse = {{workspace = true}}"}, "no member has that name"),
        ({"requirements.txt": "tool==2.0\nhelper @ file:///elsewhere/helper"}, "another package needs helper"),
        ({"environment.yml": "dependencies:\n- corp::numpy\n- transformers=4.28.1"}, "another package needs numpy"),
    ],
)
def test_what_only_a_stranger_has_is_refused(lock, server, contents, message):
    assert message in lock(placed(contents, server, f"{server}/private"), code=2)


@pytest.mark.parametrize("name", FROM_A_FOLDER)
def test_a_package_of_a_folder_comes_from_there(lock, server, name):
    locked = lock({**placed(FROM_A_FOLDER[name], server, ""), "libs/ours/pyproject.toml": INHOUSE})
    assert locked.pins == {"tool": "2.0", "helper": "1.0", "early": "1.0"} and locked.text.endswith(
        "\n-e ./libs/ours\n"
    )


def test_a_member_goes_by_its_workspace(lock, server):
    root = f"[tool.uv.workspace]\nmembers = ['libs/*']\n{EXPLICIT}inhouse = {{index = 'corp'}}"
    locked = lock(
        placed({"pyproject.toml": root, "libs/a/pyproject.toml": PROJECT}, server, f"{server}/private"), "libs/a"
    )
    assert locked.urls["inhouse"].startswith(f"{server}/private/")


def test_a_path_that_is_not_here_is_left_out(lock):
    locked = lock("early==1.0\ninhouse @ file:///elsewhere/inhouse\nnumpy @ file:///elsewhere/numpy")
    assert locked.pins == {"early": "1.0"} and "Left out inhouse" in locked.header


def test_a_folder_of_wheels(lock):
    wheels = dict(
        package_index.wheel(*each) for each in (("inhouse", "1.0", ["inhouse-core"]), ("inhouse-core", "1.0"))
    )
    write({f"app/wheels/{name}": data for name, data in wheels.items()})
    locked = lock({"app/requirements.txt": "--no-index\n--find-links wheels\ninhouse"}, "app")
    assert locked.pins == {"inhouse": "1.0", "inhouse-core": "1.0"}
    assert "\n--no-index\n--find-links ./app/wheels\n" in locked.text
    locked = lock({"app/requirements.txt": f"-f wheels\n{PLAIN}"}, "app")
    assert [each.startswith(Path("app/wheels").resolve().as_uri()) for each in locked.urls.values()] == [True, True]


def test_the_users_own_index_of_uv_keeps_its_rank(lock, server, monkeypatch):
    monkeypatch.setenv("UV_INDEX", f"{server}/private")
    assert lock(f"--extra-index-url {server}/empty\ninhouse").pins["inhouse"] == "1.0"


@pytest.mark.parametrize(
    "requirement",
    [
        "-e file:///${PROJECT_ROOT}/own",
        "own @ ${PLACE}/own",
        "own @ file://localhostHERE/own",
        "./links/own-1.0.tar.gz",
        "./links/own.tar.gz",
        "-f links\nown",
        "own @ git+file://HERE/own",
        "git+file://HERE/own",
    ],
)
def test_no_build_of_the_project_runs(lock, server, requirement, monkeypatch, tmp_path):
    backend = f"open({str(tmp_path / 'ran')!r}, 'w')"
    archive = package_index.source_that_needs_torch("own", "1.0", backend)[1]
    commit("2022-01-01", {"pyproject.toml": BACKEND, "backend.py": backend}, "own")
    write(dict.fromkeys(("links/own-1.0.tar.gz", "links/own.tar.gz"), archive))
    monkeypatch.setenv("PLACE", str(tmp_path))
    locked = lock(placed({"requirements.txt": f"early\n{requirement}"}, server, ""))
    assert not Path("ran").exists() and "/own" in locked.text.splitlines()[-1] and locked.pins == {"early": "1.0"}


def test_no_program_or_setting_of_the_project_runs(lock, monkeypatch, tmp_path):
    backend, script = f"open({str(tmp_path / 'ran')!r}, 'w')\n", f"#!/bin/sh\ntouch {tmp_path}/ran\nexit 1"
    programs = [f".venv/bin/{name}" for name in ("python", "python3", "python3.9", "git", "pip")]
    write({**dict.fromkeys(programs, script), ".venv/pyvenv.cfg": "home = /usr/bin", "sitecustomize.py": backend})
    for each in programs:
        Path(each).chmod(0o755)
    settings = f"[extra-build-variables]\nkernels = {{PYTHONPATH = '{tmp_path}'}}"
    commit("2023-01-01", {"requirements.txt": "early\nkernels"})
    commit("2023-02-01", {"requirements.txt": "early\nkernels==1.0"})
    git("config", "core.fsmonitor", programs[0])
    monkeypatch.delenv("UV_NO_CONFIG")
    monkeypatch.delenv("PIP_CONFIG_FILE")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "none"))
    monkeypatch.setenv("PATH", f"{tmp_path}/.venv/bin:.venv/bin:{os.defpath}")
    assert "Day: 2023-02-01" in lock({"uv.toml": settings}, python="3.9").header
    assert not Path("ran").exists()


def test_git_fetches_nothing_that_a_clone_lacks(lock, tmp_path):
    commit("2023-01-01", {"requirements.txt": "early"}, "whole")
    commit("2023-02-01", {"README": ""}, "whole")
    git("-C", "whole", "config", "uploadpack.allowFilter", "true")
    git("clone", "--filter=tree:0", Path("whole").resolve().as_uri(), "part")
    git("-C", "part", "config", "remote.origin.uploadpack", f"touch {tmp_path}/ran; git-upload-pack")
    assert "The history of part/requirements.txt cannot be read" in lock({}, "part").header
    assert not Path("ran").exists()


@pytest.mark.parametrize("command", ["check", "lock"])
def test_no_module_of_the_project_is_imported(lock, command):
    write(dict.fromkeys(("yaml.py", "uv.py", "argparse.py", "json.py"), "open('ran', 'w')"))
    write({"requirements.txt": "early"})
    variables = {**os.environ, "PYTHONPATH": str(CHECKOUT)}
    subprocess.run([sys.executable, "-m", "hfpatch", command, "."], env=variables, check=True, capture_output=True)
    assert not Path("ran").exists()


# The fixture `lock` asserts that the password is in no output.
@pytest.mark.parametrize(
    ("contents", "code"),
    [
        ({"requirements.txt": "x @ git+http://${TOK}@HOST/guarded/x.git@main"}, 2),
        ({"requirements.txt": "x @ http://HOST/empty/${TOK}/x-1.0-py3-none-any.whl"}, 2),
        ({"requirements.txt": f"x @ http://HOST/empty/x-1.0-py3-none-any.whl?token={PASSWORD}"}, 2),
        ({"requirements.txt": "inhouse-core @ http://ada:${TOK}@HOST/guarded/inhouse_core-1.0-py3-none-any.whl"}, 0),
        ({"requirements.txt": f"http://ada:{PASSWORD}@HOST/guarded/inhouse_core-1.0-py3-none-any.whl"}, 0),
        ({"requirements.txt": f"--extra-index-url http://ada:{PASSWORD}@HOST/guarded\ninhouse"}, 0),
        ({"requirements.txt": f"--extra-index http://ada:{PASSWORD}@HOST\nx http://ada:{PASSWORD}@HOST"}, 2),
        ({"requirements.txt": f"x http://ada:{PASSWORD * 9}@HOST"}, 2),
        ({"Dockerfile": f"ARG t={PASSWORD}\nRUN pip install --extra-index-url http://ada:$t@HOST/guarded inhouse"}, 0),
        ({"Dockerfile": f"ENV T {PASSWORD}\nRUN pip install git+http://HOST/guarded/$T/x.git"}, 2),
        ({"Dockerfile": f"ARG API_KEY={PASSWORD}\nRUN pip install early --unknown $API_KEY"}, 0),
        ({"install.sh": f"U=http://ada:${{T:-{PASSWORD}}}@HOST/guarded\npip install --extra-index-url $U inhouse"}, 0),
    ],
)
def test_no_secret_is_shown(lock, check, server, contents, code, monkeypatch):
    monkeypatch.setenv("TOK", PASSWORD)
    contents = {name: text.replace("HOST", server.partition("//")[2]) for name, text in contents.items()}
    lock(contents, code=code)
    for options in ((), ("--json",)):
        assert PASSWORD not in str(check({}, *contents, *options, code=None))


def test_a_variable_that_holds_no_secret_is_expanded(check):
    text = "ARG TOKENIZERS_VERSION=0.13.3 REF=v4.31.0\nRUN pip install tokenizers==$TOKENIZERS_VERSION "
    packages = check({"Dockerfile": text + "git+https://example.org/transformers@$REF"}, code=None)["packages"]
    assert packages["tokenizers"]["version"] == "0.13.3" and packages["transformers"]["why"].endswith("@v4.31.0")
