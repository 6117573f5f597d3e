"""status, list, explain and verify's verdicts."""

import json
import os
import pty
import re
import subprocess
import sys

import pytest

import hfpatch
from hfpatch.catalog.matrix import load_matrix
from hfpatch.cli import main
from hfpatch.cli.verify.command import judge
from hfpatch.cli.verify.outcome import Outcome
from tests.unit.conftest import CHECKOUT, clean_environment

ENTRIES = {entry.id: entry for entry in (*load_matrix().patches, *load_matrix().advisories)}


def in_terminal(*arguments, **variables):
    ours, theirs = pty.openpty()
    variables = clean_environment(**{"TERM": "xterm", "NO_COLOR": "", **variables})
    with subprocess.Popen([sys.executable, "-m", "hfpatch", *arguments], stdout=theirs, cwd=CHECKOUT, env=variables):
        os.close(theirs)
        shown = b""
        try:
            while chunk := os.read(ours, 65536):
                shown += chunk
        except OSError:  # Linux's way to say that the other end has closed
            pass
    os.close(ours)
    return shown.decode()


@pytest.mark.parametrize("command", [["status"], ["list"], ["explain", "doubles"], ["--version"]])
def test_they_answer_where_the_library_fails_to_import(project, command):
    project.write("accelerate/maths.py", "raise SystemExit('imported')")
    result = project.python("-m", "hfpatch", *command)
    assert ("doubles" if command != ["--version"] else f"hfpatch {hfpatch.__version__}") in result.stdout
    assert "\033" not in result.stdout and result.stderr == ""


def test_status_as_json(project):
    report = json.loads(project.python("-m", "hfpatch", "status", "--json", HFPATCH_DISABLE="counts").stdout)
    assert report["versions"] == {"accelerate": "0.17.1", "transformers": None}
    assert report["advisories"] == []
    assert report["auto_activation"] == {"on": False, "by": None}
    assert [each["state"] for each in report["patches"]] == ["waiting", "disabled", "waiting", "available"]


def test_status_exits_1_on_a_finding(project):
    assert "the nearest is 'counts'" in project.python("-m", "hfpatch", "status", code=1, HFPATCH_ENABLE="cont").stderr
    project.set_version("banana")
    assert "'banana', cannot be parsed" in project.python("-m", "hfpatch", "status", code=1).stdout


def test_a_broken_matrix_is_one_message(project):
    project.write("compat_matrix.yaml", "a: [")
    assert project.python("-m", "hfpatch", "list", code=2).stderr.count("\n") == 1


def test_list_has_everything(capsys):
    assert main(["list", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert [each["id"] for each in report["patches"] + report["advisories"]] == list(ENTRIES)
    main(["list"])
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()[1:]] == list(ENTRIES)


@pytest.mark.parametrize("name", ENTRIES)
def test_explain(name, capsys):
    entry = ENTRIES[name]
    assert main(["explain", name.upper().replace("-", "_")]) == 0
    shown = capsys.readouterr().out
    assert all(
        text in shown for text in (entry.readme.summary, entry.required, entry.readme.remedy, *entry.readme.upstream)
    )
    assert (f"HFPATCH_DISABLE={name}" in shown) == (entry.kind != "advisory" or bool(entry.pin))
    assert entry.pin in shown
    assert shown.startswith(f"{entry.readme.title}\n{name} ({entry.kind})\n")
    assert entry.readme.example.splitlines()[1] in shown
    assert ("\nLimits\n" in shown) == bool(entry.readme.limits)
    assert "```" not in shown and "](" not in shown
    main(["explain", name, "--json"])
    report = json.loads(capsys.readouterr().out)
    assert [(each["id"], each["kind"]) for each in report["patches"] + report["advisories"]] == [(name, entry.kind)]


def test_explain_as_json_has_the_prose(capsys):
    main(["explain", "total-limit-deletes-oldest", "--json"])
    [fields] = json.loads(capsys.readouterr().out)["patches"]
    assert fields["title"] == "total_limit deletes the newest checkpoints"
    assert fields["example"].startswith("```python\n") and fields["limits"]
    assert {"summary", "remedy", "upstream", "errors", "pin", "affects", "fixed_in", "state", "switches"} < set(fields)


def test_explain_wraps_text_and_not_code():
    lines = in_terminal("explain", "free-memory-resets-step", COLUMNS="60").splitlines()
    code = [f"    {line}" for line in ENTRIES["free-memory-resets-step"].readme.example.splitlines()[1:-1] if line]
    assert set(code) <= set(lines)
    assert [line for line in lines if len(line) > 60 and line not in code and "https://" not in line] == []
    assert "  - The model has a new optimizer." in lines


def test_explain_turns_markdown_into_text(capsys):
    main(["explain", "accumulation-matches-large-batch"])
    main(["explain", "accumulation-uses-every-batch"])
    shown = capsys.readouterr().out
    assert re.search(r"^  4 batches of 1 +0\.34 +0\.065 +0\.67$", shown, re.MULTILINE)
    assert "With `accumulation-matches-large-batch`, a language model's is exact.\n" in shown
    assert not any(mark in shown for mark in ("accumulation.svg", "**", "| ---", "\n\n\n"))


@pytest.mark.parametrize("command", ["explain", "verify"])
def test_an_unknown_id_gets_the_nearest(command, capsys):
    assert main([command, "keep-dtype"]) == 2
    assert "the nearest is 'keep-checkpoint-dtype'" in capsys.readouterr().err


@pytest.mark.parametrize("columns", [60, 80, 140])
@pytest.mark.parametrize("command", ["status --all", "list"])
def test_a_table_fits_the_terminal(command, columns):
    lines = in_terminal(*command.split(), COLUMNS=str(columns), NO_COLOR="1").splitlines()
    assert max(map(len, lines[3:])) <= max(columns, 64)
    assert len(lines) > len(ENTRIES)


@pytest.mark.parametrize("columns", [60, 140])
def test_status_fits_a_screen_on_an_old_stack(tmp_path, columns):
    for name, version in {"transformers": "4.52.2", "accelerate": "0.21.0", "torch": "2.1.2", "numpy": "2.0.0"}.items():
        (tmp_path / f"{name}-{version}.dist-info").mkdir()
        (tmp_path / f"{name}-{version}.dist-info/METADATA").write_text(f"Name: {name}\nVersion: {version}\n")
    path = os.pathsep.join([str(CHECKOUT), str(tmp_path)])
    shown = in_terminal("status", COLUMNS=str(columns), PYTHONPATH=path, HFPATCH_DISABLE="wrong-result")
    assert len(shown.splitlines()) <= 25 and "A script here gets" in shown and "No patch:" in shown


def test_colour_is_for_terminals_that_want_it(project):
    def shown(**variables):
        return in_terminal("status", "--all", PYTHONPATH=str(project.root), **variables)

    assert "\033[32mwaiting\033[0m" in shown()
    assert re.sub("\033\\[\\d+m", "", shown()) == shown(NO_COLOR="1") == shown(TERM="dumb")


RIGHT, BUG, OTHER = Outcome(1, 1), Outcome(2, 1), Outcome(error="ImportError: no torch")


@pytest.mark.parametrize(
    ("kind", "unpatched", "patched", "state", "result", "needs_action"),
    [
        ("crash", BUG, RIGHT, "applied", "cured", False),
        ("crash", Outcome(error="KeyError: `torch_dtype` can be either"), RIGHT, "applied", "cured", False),
        ("crash", RIGHT, RIGHT, "not-needed", "absent", False),
        ("crash", BUG, BUG, "disabled", "remains", True),
        ("crash", BUG, OTHER, "applied", "remains", True),
        ("crash", RIGHT, OTHER, "applied", "broken", True),
        ("crash", OTHER, OTHER, "waiting", "cannot-run", False),
        ("crash", OTHER, RIGHT, "applied", "cannot-run", False),
        ("opt-in", BUG, BUG, "available", "available", False),
        ("opt-in", BUG, BUG, "applied", "remains", True),
    ],
)
def test_verifys_verdicts(kind, unpatched, patched, state, result, needs_action):
    entry = ENTRIES["torch-dtype-takes-names"]._replace(kind=kind)
    finding = judge(entry, unpatched, patched._replace(state=state))
    assert (finding["result"], finding["needs_action"]) == (result, needs_action)


def test_verify_says_why_a_probe_cannot_run(project):
    project.write(
        "hfpatch/bugs/toy/doubles/probe.py", "import accelerate\nEXPECTED = 4\nprobe = lambda: accelerate.double(2)"
    )
    project.write("hfpatch/bugs/toy/counts/probe.py", "import os, signal\nos.kill(os.getpid(), signal.SIGKILL)")
    project.write("hfpatch/bugs/toy/greets/probe.py", "import a_gpu")
    result = project.python("-m", "hfpatch", "verify", "doubles", "counts", "greets")
    assert re.search(r"counts +unknown +cannot-run .*SIGKILL", result.stdout)
    assert re.search(r"greets +unknown +cannot-run .*No module named 'a_gpu'", result.stdout)
    assert result.stdout.endswith("2 cannot-run, 1 cured\n")
    assert "3 of 3" in result.stderr
    assert "2 of 3 probes could not run" in result.stderr
    assert "remains" in project.python("-m", "hfpatch", "verify", "doubles", code=1, HFPATCH="0").stdout


def test_verify_fails_when_no_probe_can_run(project):
    project.write("torch/__init__.py", "raise ImportError('libcudart.so.12: cannot open shared object file')")
    for name in project.entries:
        project.write(f"hfpatch/bugs/toy/{name}/probe.py", "import torch")
    said = project.python("-m", "hfpatch", "verify", code=1).stderr
    assert "nothing was verified, since 4 of 4 probes could not run: ImportError: libcudart.so.12" in said
    report = json.loads(project.python("-m", "hfpatch", "verify", "--json", code=1).stdout)
    assert ([each["result"] for each in report["patches"]].count("cannot-run"), len(report["problems"])) == (4, 1)
    assert [each["result"] for each in report["patches"]] == ["cannot-run"] * 4


def test_verify_fails_when_torch_cannot_be_imported(project):
    project.write("torch.py", "raise OSError('libcudnn is gone')")
    project.write(
        "hfpatch/bugs/toy/doubles/probe.py", "import accelerate\nEXPECTED = 2\nprobe = lambda: accelerate.double(1)"
    )
    project.write("hfpatch/bugs/toy/counts/probe.py", "import torch")
    said = project.python("-m", "hfpatch", "verify", "doubles", "counts", code=1).stderr
    assert "torch cannot be imported" in said and "libcudnn" in said


def test_verify_passes_when_there_is_no_probe_to_run(project):
    project.set_version("0.18.0")
    assert "No known bug" in project.python("-m", "hfpatch", "verify").stdout


def test_verify_does_not_probe_what_a_failed_import_left_behind(project):
    project.write("accelerate/__init__.py", "__version__ = '0.17.1'\nfrom . import maths\nimport a_newer_numpy")
    probe = "from accelerate.maths import double\nEXPECTED = 4\nprobe = lambda: double(2)"
    project.write("hfpatch/bugs/toy/doubles/probe.py", probe)
    result = project.python("-m", "hfpatch", "verify", "doubles", code=1)
    assert re.search(r"doubles +unknown +cannot-run .*a_newer_numpy", result.stdout)
