"""sitecustomize, `hfpatch run`, `install` and `uninstall`."""

import json
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from hfpatch.cli import install, main
from tests import first_release
from tests.unit.conftest import clean_environment

USE = "import accelerate; print(accelerate.double(2))"
RUN = ("-m", "hfpatch", "run", "--")


class Environment:
    """A virtual environment that holds the toy project, or nothing."""

    def __init__(self, root, project=None):
        venv.create(root, symlinks=True)
        self.executable = root / "bin" / "python"
        [self.site] = root.glob("lib/python*/site-packages")
        self.file = self.site / "zz-hfpatch.pth"
        if project:
            shutil.copytree(project.root, self.site, dirs_exist_ok=True)
            (self.site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))

    def python(self, *arguments, code=0, **variables):
        variables = clean_environment(HFPATCH_QUIET="1", **variables)
        result = subprocess.run([self.executable, *arguments], env=variables, cwd="/", capture_output=True, text=True)
        assert result.returncode == code, result.stderr
        return result


@pytest.fixture
def environment(project, tmp_path):
    return Environment(tmp_path / "environment", project)


def auto_activation(python, *before):
    return json.loads(python(*before, "-m", "hfpatch", "status", "--json").stdout)["auto_activation"]["by"]


def test_the_users_own_sitecustomize(project):
    project.write("sitecustomize.py", "import hfpatch")
    assert project.python("-c", USE).stdout == "4\n"
    assert project.python("-c", "pass", HFPATCH_DISABLE="typo", HFPATCH_STRICT="1").stderr == ""
    assert "sitecustomize" in auto_activation(project.python)


def test_what_the_first_release_installed_still_works(environment):
    shutil.copy(Path(first_release.__file__).with_name("zz-hfpatch.pth"), environment.file)
    assert environment.python("-c", USE).stdout == "4\n"
    assert str(environment.file) in auto_activation(environment.python)
    environment.python("-m", "hfpatch", "uninstall")
    assert not environment.file.exists()


def test_run_reaches_grandchildren_and_announces_once(project):
    child = f"import subprocess, sys; {USE}; subprocess.run([sys.executable, '-c', {USE!r}])"
    result = project.python(*RUN, "sh", "-c", '"$0" -c "$1"', sys.executable, child)
    assert result.stdout == "4\n4\n"
    assert result.stderr.count("gets 3 patches") == 1
    assert auto_activation(project.python, *RUN, sys.executable) == "hfpatch run"


def test_run_chains_to_the_sitecustomize_that_it_shadows(project):
    project.write("sitecustomize.py", "import sys; MINE = sys.runs = getattr(sys, 'runs', 0) + 1")
    script = f"import sitecustomize; print(sitecustomize.MINE); {USE}"
    assert project.python(*RUN, sys.executable, *RUN, sys.executable, "-c", script).stdout == "1\n4\n"


def test_a_failing_sitecustomize_is_still_heard(project):
    project.write("sitecustomize.py", "import sys\nif '-c' in sys.argv: import gone")
    result = project.python(*RUN, sys.executable, "-c", USE)
    assert (result.stdout, "No module named 'gone'" in result.stderr) == ("4\n", True)


def test_run_passes_on_streams_arguments_status_and_signals(project):
    def start(script):
        command = [sys.executable, *RUN, "sh", "-c", script, "sh", "--json", "--", "a b"]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(command, env=clean_environment(PYTHONPATH=str(project.root)), text=True, **pipes)

    process = start('cat; printf "%s|" "$@" >&2; exit 7')
    assert (*process.communicate("in"), process.returncode) == ("in", "--json|--|a b|", 7)
    for number in (signal.SIGTERM, signal.SIGUSR1, signal.SIGPIPE):
        with start("echo; exec sleep 30") as process:
            process.stdout.readline()
            process.send_signal(number)
        assert process.returncode == -number


@pytest.mark.parametrize("command", [[], ["no-such-program"], ["/"]])
def test_run_names_a_command_that_cannot_start(project, command):
    assert project.python(*RUN, *command, code=2).stderr.count("\n") == 1


def test_a_child_without_hfpatch_starts_and_says_so_once(environment, tmp_path):
    other = Environment(tmp_path / "other")
    script = "import subprocess, sys; subprocess.run([sys.executable, '-c', 'print(1)'])"
    result = environment.python(*RUN, other.executable, "-c", script)
    assert result.stdout == "1\n"
    assert result.stderr == f"hfpatch: {other.executable} runs unpatched: No module named 'hfpatch'\n"


def test_install_and_uninstall_can_be_repeated(environment):
    before = sorted(os.listdir(environment.site))
    for command, doubled, by in (("install", "4\n", str(environment.file)), ("uninstall", "5\n", None)):
        for _ in range(2):
            assert str(environment.file) in environment.python("-m", "hfpatch", command).stdout
            assert environment.python("-W", "error", "-I", "-c", USE).stdout == doubled
        assert auto_activation(environment.python) == by
    assert sorted(os.listdir(environment.site)) == before


def test_python_starts_in_silence_once_the_package_is_gone(environment):
    environment.python("-m", "hfpatch", "install")
    shutil.rmtree(environment.site / "hfpatch")
    result = environment.python("-c", USE)
    assert (result.stdout, result.stderr) == ("5\n", "")


def test_the_file_that_the_first_release_wrote_is_recognised(environment):
    environment.file.write_text("# Written by `hfpatch install`. `hfpatch uninstall` removes it.\nimport sys\n")
    assert "removed" in environment.python("-m", "hfpatch", "uninstall").stdout


@pytest.mark.parametrize("command", ["install", "uninstall"])
def test_somebody_elses_file_is_left_alone(environment, command):
    environment.file.write_text("# mine\n")
    assert "not written by hfpatch" in environment.python("-m", "hfpatch", command, code=2).stderr
    assert environment.file.read_text() == "# mine\n"


def test_install_refuses_where_it_would_have_no_effect(environment, project):
    shutil.rmtree(environment.site / "hfpatch")
    script = (
        f"import sys; sys.path.append({str(project.root)!r}); from hfpatch.cli import main; exit(main(['install']))"
    )
    assert "cannot import hfpatch while it starts" in environment.python("-c", script, code=2).stderr
    assert not environment.file.exists()


def test_a_read_only_environment_gets_a_clear_error(monkeypatch, capsys):
    # Not chmod, which does not stop root.
    monkeypatch.setattr(install, "path_file", lambda: Path("/sys" if sys.platform == "linux" else "/System", "x.pth"))
    assert main(["install"]) == 2
    assert "Where the environment is read-only, use `hfpatch run`" in capsys.readouterr().err


@pytest.mark.skipif(sys.version_info < (3, 15), reason="PEP 829 came with Python 3.15")
def test_it_starts_where_the_import_lines_of_a_pth_file_count_no_more(environment):
    environment.python("-m", "hfpatch", "install")
    environment.file.write_bytes(environment.file.read_bytes().splitlines()[0] + b"\n")
    assert environment.python("-c", USE).stdout == "4\n"
