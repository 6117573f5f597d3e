"""Faults with no patch speak before their error, and a name is added only once its consumer is imported."""

import json

import pytest

LINE = 'hfpatch: It is wrong. To fix it, install "accelerate==0.18.0" (hfpatch explain sinks)\n'


def advise(project, module, **fields):
    project.entries["sinks"] = {**project.entries["doubles"], "id": "sinks", "kind": "advisory", "module": module}
    project.entries["sinks"].update(fields)
    project.write_matrix()


@pytest.mark.parametrize(("module", "file"), [("accelerate", "maths"), ("accelerate.late", "late")])
def test_the_line_comes_once_and_before_the_error(project, module, file):
    advise(project, module, pin="accelerate==0.18.0")
    project.write(f"accelerate/{file}.py", project.root.joinpath(f"accelerate/{file}.py").read_text() + "1 / 0")
    said = project.run("import hfpatch, accelerate.late", code=1).stderr
    assert said.count(LINE) == 1
    assert said.index(LINE) < said.index("Traceback") < said.index("ZeroDivisionError")
    assert "cannot" not in said


def test_who_stays_silent(project):
    advise(project, "accelerate.late", pin="accelerate==0.18.0")
    assert LINE in project.run("import accelerate.late, hfpatch").stderr
    assert "sinks" not in project.run("import hfpatch, accelerate").stderr
    for variables in ({"HFPATCH_DISABLE": "sinks"}, {"HFPATCH_QUIET": "1"}, {"HFPATCH": "0"}, {"RANK": "1"}):
        assert "sinks" not in project.run("import hfpatch, accelerate.late", **variables).stderr
    advise(project, "accelerate.late")  # no pin fixes it, so there is nothing to say at an import
    assert "sinks" not in project.run("import hfpatch, accelerate.late").stderr
    advise(project, "accelerate.late", pin="accelerate==0.18.0")
    project.set_version("0.18.0")
    assert project.run("import hfpatch, accelerate.late").stderr == ""


def test_status_shows_it_and_asks_for_action(project):
    advise(project, "accelerate.late", pin="accelerate==0.18.0")
    assert "(sinks) Type: pip install accelerate==0.18.0" in project.python("-m", "hfpatch", "status", code=1).stdout
    [advisory] = json.loads(project.python("-m", "hfpatch", "status", "--json", code=1).stdout)["advisories"]
    assert (advisory["id"], advisory["state"], advisory["pin"]) == ("sinks", "present", "accelerate==0.18.0")
    project.python("-m", "hfpatch", "status", HFPATCH_DISABLE="sinks")
    project.set_version("0.18.0")
    assert "sinks" not in project.python("-m", "hfpatch", "status").stdout


@pytest.mark.parametrize("first", ["", "import accelerate; assert not hasattr(accelerate, 'triple')"])
def test_a_name_waits_for_its_consumer(project, first):
    project.entries["triples"] = {**project.entries["counts"], "id": "triples", "consumer": "eager"}
    project.write_matrix()
    project.write("hfpatch/bugs/toy/triples/patch.py", "apply = lambda patch: patch.add('accelerate:triple', 3)")
    project.write("eager.py", "from accelerate import triple")
    project.run(f"""
        import hfpatch
        {first}
        assert states()["triples"] == "waiting"
        import eager, accelerate
        assert (eager.triple, states()["triples"]) == (3, "applied")
        hfpatch.deactivate()
        assert not hasattr(accelerate, "triple")
    """)


def test_a_patch_that_the_librarys_own_import_needs_comes_before_it(project):
    project.entries["starts"] = {**project.entries["counts"], "id": "starts", "consumer": "accelerate"}
    project.write("hfpatch/bugs/toy/starts/patch.py", "apply = lambda patch: patch.add('os:removed', 3)")
    project.write("accelerate/late.py", "from os import removed")
    project.write("accelerate/maths.py", "from . import late\n" + (project.root / "accelerate/maths.py").read_text())
    del project.entries["greets"], project.entries["shouts"]
    project.write_matrix()
    assert "cannot import name 'removed'" in project.run("import accelerate", code=1).stderr
    project.run("import hfpatch, accelerate; assert states()['starts'] == states()['doubles'] == 'applied'")


def test_a_job_gets_one_notice_at_its_start(project):
    project.libraries["other"] = {"modules": ["other"]}
    project.write("other.py", "__version__ = '1.0'\ndef double(x): return 0")
    project.entries["second"] = {**project.entries["counts"], "id": "second", "module": "other"}
    project.entries["second"]["affects"] = [{"other": "<2.0"}]
    patch = (project.root / "hfpatch/bugs/toy/doubles/patch.py").read_text()
    project.write("hfpatch/bugs/toy/second/patch.py", patch.replace("accelerate.maths", "other"))
    child = "import subprocess, sys; subprocess.run([sys.executable, '-c', 'import hfpatch, other, accelerate'])"
    assert project.run(f"import hfpatch, accelerate, other\n{child}").stderr.count("\n") == 1
    advise(project, "accelerate", pin="accelerate==0.18.0")
    assert project.run(f"import hfpatch, accelerate, other\n{child}").stderr == LINE
