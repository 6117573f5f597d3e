"""What hfpatch has changed in a job, and whether it is to blame: `run --report` and `bisect`."""

import json
import math
import re
import signal
import subprocess
import sys
import time

import pytest

from hfpatch.cli import main
from tests.unit.conftest import clean_environment

JOB = """
import os, subprocess, sys, accelerate
accelerate.double(1)
if not os.fork():
    accelerate.double(1), accelerate.Counter().total()
    os._exit(0)
os.wait()
subprocess.run([sys.executable, "-c", "import accelerate; accelerate.double(1); accelerate.double(1)"])
"""


def fired(file):
    return {each["id"]: each["fired"] for each in json.loads(file.read_text())["patches"]}


@pytest.mark.parametrize(
    ("ending", "status"), [("", 0), ("1 / 0", 1), ("os._exit(7)", 7), ("os.kill(os.getpid(), 9)", -9)]
)
def test_the_report_has_every_process_however_the_job_ends(project, tmp_path, ending, status):
    file = tmp_path / "report.json"
    project.python("-m", "hfpatch", "run", "--report", file, "--", sys.executable, "-c", JOB + ending, code=status)
    report = json.loads(file.read_text())
    assert fired(file) == {"counts": 1, "doubles": 4}
    assert (report["releases"], report["exit_status"]) == ({"accelerate": "0.17.1"}, status)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_the_report_outlives_a_signal_and_the_job_does_not(project, tmp_path, number):
    file, script = tmp_path / "report.json", "import accelerate, time; accelerate.double(1); time.sleep(60)"
    command = [sys.executable, "-m", "hfpatch", "run", f"--report={file}", "--", sys.executable, "-c", script]
    variables = clean_environment(PYTHONPATH=str(project.root), TMPDIR=str(tmp_path))
    with subprocess.Popen(command, env=variables, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        deadline = time.monotonic() + 30
        while not (file.exists() and fired(file)) and time.monotonic() < deadline:
            time.sleep(0.05)
        process.send_signal(number)
        process.communicate(timeout=20)  # the job holds the pipe too
    assert (process.returncode, fired(file)) == (-number, {"doubles": 1})


def test_a_report_that_cannot_be_written_stops_the_job_before_it_starts(project, tmp_path):
    for file in (tmp_path / "gone/report.json", tmp_path):
        done = project.python("-m", "hfpatch", "run", "--report", file, "--", "echo", "ran", code=2)
        assert (done.stdout, "cannot write" in done.stderr) == ("", True)


@pytest.mark.parametrize("options", [[], ["--report", "report.json"]])
def test_run_starts_a_script_as_a_shell_does(project, options):
    project.write("bin/plain", 'echo "$1"')
    (project.root / "bin/plain").chmod(0o755)
    done = project.python("-m", "hfpatch", "run", *options, "--", "plain", "a b", PATH=str(project.root / "bin"))
    assert done.stdout == "a b\n"


def test_on_windows_run_takes_the_program_from_the_path(tmp_path, monkeypatch):
    import shutil

    started = []
    monkeypatch.setattr(shutil, "which", lambda name: str(tmp_path / name))
    monkeypatch.setattr(subprocess, "call", lambda command, env: started.append(command) or 0)
    monkeypatch.setattr(signal, "signal", lambda *ignored: None)
    monkeypatch.setattr(sys, "platform", "win32")
    assert (main(["run", "--", "python", "a.py"]), started) == (0, [[str(tmp_path / "python"), "a.py"]])


def bisect(project, script, *options, code=1):
    command = "-m", "hfpatch", "bisect", *options, "--", sys.executable, "-c", f"import accelerate, os, time\n{script}"
    done = project.python(*command, code=code, HF_TOKEN="Hunter2Hunter2")
    return done.stdout, len(re.findall(r"run \d+,", done.stderr))


def test_bisect_names_the_patch_among_many(project):
    count = 32
    project.write("accelerate/many.py", "".join(f"def f{at}(): return 0\n" for at in range(count)))
    patch = (project.root / "hfpatch/bugs/toy/doubles/patch.py").read_text()
    for at in range(count):
        project.entries[f"p{at}"] = {**project.entries["counts"], "id": f"p{at}", "module": "accelerate.many"}
        (project.root / f"hfpatch/bugs/toy/p{at}").mkdir()
        (project.root / f"hfpatch/bugs/toy/p{at}/patch.py").write_text(patch.replace("maths:double", f"many:f{at}"))
    project.write_matrix()
    script = f"from accelerate import many\nfound = [getattr(many, f'f{{at}}')() for at in range({count})]\n"
    shown, runs = bisect(project, script + "assert not found[21], os.environ['HF_TOKEN']")
    assert "because of p21." in shown and "HFPATCH_DISABLE=p21" in shown and runs <= math.log2(count) + 6
    assert "accelerate 0.17.1" in shown and "AssertionError" in shown and "Hunter2" not in shown


def test_bisect_finds_two_patches_and_a_hang(project):
    shown, _ = bisect(project, "assert (accelerate.double(1), accelerate.Counter().total()) == (3, -1)")
    assert "HFPATCH_DISABLE=counts,doubles" in shown
    assert "because of doubles." in bisect(project, "time.sleep(60 * (accelerate.double(1) == 2))", "--timeout=2")[0]


def test_bisect_blames_no_patch_without_proof(project, tmp_path):
    assert "passes with hfpatch" in bisect(project, "", code=0)[0]
    assert "also fails without hfpatch" in bisect(project, "1 / 0", code=0)[0]
    for pattern in ("10", "01", "1001", "1000000000000000"):
        counter = tmp_path / pattern
        script = f"f = open({str(counter)!r}, 'a'); at = f.tell(); f.write('.'); f.close()\n"
        assert "flaky" in bisect(project, script + f"exit(int({pattern!r}[at % {len(pattern)}]))")[0]
