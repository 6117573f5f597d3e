"""Importing, choosing and undoing, and what the user hears. Every script runs under `-W error`."""

import json
import shutil

import pytest

NOTICE = "hfpatch: accelerate 0.17.1 gets 3 patches"


@pytest.mark.parametrize(
    "imports",
    ["import hfpatch; from accelerate import double", "from accelerate import double; import hfpatch"],
)
def test_either_order_patches_the_names_already_taken(project, imports):
    project.run(f"""
        {imports}
        assert double(2) == 4
        assert states() == dict(doubles="applied", counts="applied", greets="waiting", shouts="available")
        from accelerate.late import greet
        assert (greet(), states()["greets"]) == ("hello", "applied")
    """)


def test_a_projects_module_with_a_standard_name_is_followed_too(project):
    project.write("code/__init__.py", "from accelerate import double")
    project.run("import code, hfpatch; assert code.double(2) == 4")


def test_the_import_alone_loads_nothing_else_and_says_nothing(project):
    result = project.run("""
        import atexit, sys  # it is built into Python
        before = set(sys.modules)
        loaded = ("_watched", "_watcher")
        import hfpatch
        assert set(sys.modules) - before == {"hfpatch", *(f"hfpatch.{name}" for name in loaded)}
    """)
    assert result.stdout + result.stderr == ""


def test_without_the_libraries_it_is_silent_and_harmless(project):
    shutil.rmtree(project.root / "accelerate")
    result = project.run(
        """
        import hfpatch, importlib.util
        hfpatch.activate()
        assert importlib.util.find_spec("accelerate") is None
        assert set(states().values()) == {"not-needed"}
        assert hfpatch.status()[0].reason == "affects accelerate <0.18.0; found no accelerate"
        """,
        HFPATCH_STRICT="1",
    )
    assert result.stdout + result.stderr == ""


def test_a_fixed_release_is_left_alone_in_silence(project):
    project.set_version("0.18.0")
    assert project.run("import hfpatch, accelerate; assert accelerate.double(2) == 5").stderr == ""


def test_a_module_keeps_its_own_loader(project):
    project.run("""
        import hfpatch, importlib.machinery, pkgutil
        assert b"__version__" in pkgutil.get_data("accelerate", "__init__.py")
        import accelerate
        assert type(accelerate.__loader__) is type(accelerate.__spec__.loader) is importlib.machinery.SourceFileLoader
    """)


def test_deactivate_restores_copies_taken_before_and_after(project):
    project.run("""
        import sys, accelerate
        kept, finders = [accelerate.double, vars(accelerate.Counter)["total"]], list(sys.meta_path)
        import hfpatch
        from accelerate import double as later
        hidden = [later]
        hfpatch.deactivate()
        assert later is accelerate.double is accelerate.maths.double is kept[0]
        assert vars(accelerate.Counter)["total"] is kept[1]
        assert hidden[0](2) == 5
        import accelerate.late
        assert (accelerate.late.greet(), sys.meta_path) == ("helo", finders)
        assert states()["doubles"] == "disabled"
        hfpatch.activate()
        assert (later(2), accelerate.late.greet()) == (4, "hello")
    """)


def test_hfpatch_0_outranks_activate(project):
    result = project.run(
        """
        import hfpatch, accelerate
        hfpatch.activate(enable="opt-in")
        assert accelerate.double(2) == 5 and set(states().values()) == {"disabled"}
        assert "HFPATCH=0" in hfpatch.status()[0].reason
        """,
        HFPATCH="0",
    )
    assert result.stderr == ""


def test_variables_ignore_case_and_an_id_outranks_a_kind(project):
    project.run(
        """
        import hfpatch, accelerate.late
        assert states() == dict(doubles="disabled", counts="disabled", greets="applied", shouts="applied")
        """,
        HFPATCH_DISABLE="WRONG_RESULT, crash",
        HFPATCH_ENABLE="Greets opt_in",
    )


def test_each_activate_replaces_the_choice_of_the_last(project):
    project.run("""
        import hfpatch, accelerate.late
        hfpatch.activate(enable=["shouts"], disable=["greets"])
        assert accelerate.late.greet() == "HELO"
        hfpatch.activate()
        assert accelerate.late.greet() == "hello"
    """)


def test_a_wrong_id_in_a_call_raises_and_changes_nothing(project):
    result = project.run(
        """
        import hfpatch, accelerate, atexit
        atexit.register(lambda: print(accelerate.double(2)))
        hfpatch.activate(disable=["doubles", "cuonts"])
        """,
        code=1,
    )
    assert "ValueError: activate(disable=...): there is no patch 'cuonts'; the nearest is 'counts'" in result.stderr
    assert result.stdout == "4\n"


def break_entry(project):
    project.entries["greets"]["affects"] = [{"accelerate": "<=oops"}]
    project.write_matrix()


FAULTS = {
    "broken entry": (break_entry, {}, "entry greets: '<=oops' is not a range", True),
    "unknown id": (
        lambda project: None,
        {"HFPATCH_DISABLE": "cuonts"},
        "HFPATCH_DISABLE: there is no patch 'cuonts'",
        True,
    ),
    "failing patch": (
        lambda project: project.write("hfpatch/bugs/toy/counts/patch.py", "1 / 0"),
        {},
        "cannot apply counts: ZeroDivisionError",
        True,
    ),
    "empty patch": (
        lambda project: project.write("hfpatch/bugs/toy/counts/patch.py", "def apply(patch): pass"),
        {},
        "it changes nothing",
        True,
    ),
    "unparsable version": (
        lambda project: project.set_version("banana"),
        {},
        "the version of accelerate, 'banana', cannot be parsed",
        False,
    ),
    "unsupported version": (lambda project: project.set_version("0.5.0"), {}, "0.5.0 is older than 0.12.0", False),
    "missing index": (
        lambda project: (project.root / "hfpatch/catalog/index/accelerate.py").unlink(),
        {},
        "index.accelerate",
        False,
    ),
    "missing dependency": (
        lambda project: project.write("packaging.py", "import gone"),
        {},
        "No module named 'gone'",
        False,
    ),
}


@pytest.mark.parametrize("imports", ["hfpatch, accelerate.late", "accelerate.late, hfpatch"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_one_warning_unless_strict(project, fault, imports):
    prepare, variables, message, rest_go_on = FAULTS[fault]
    prepare(project)
    script = f"import {imports}; print(accelerate.double(2))"
    result = project.run(script, HFPATCH_QUIET="1", **variables)
    assert [message in line for line in result.stderr.splitlines()] == [True]
    assert result.stdout == ("4\n" if rest_go_on else "5\n")
    assert message in project.run(script, code=1, HFPATCH_STRICT="1", **variables).stderr.splitlines()[-1]


def test_strict_from_a_call_holds_for_later_imports(project):
    project.write("hfpatch/bugs/toy/greets/patch.py", "1 / 0")
    result = project.run("import hfpatch, accelerate; hfpatch.activate(strict=True); import accelerate.late", code=1)
    assert "cannot apply greets" in result.stderr.splitlines()[-1]


def test_a_range_with_no_upper_end_needs_a_structural_check(project):
    for name in ("doubles", "counts"):
        project.entries[name]["affects"] = [{"accelerate": "*"}]
    project.write_matrix()
    project.write("hfpatch/bugs/toy/counts/patch.py", "def apply(patch): patch.only_if(False, 'it has been rewritten')")
    project.run("""
        import hfpatch, accelerate
        doubles, counts = hfpatch.status()[:2]
        assert doubles.state == "failed" and "no structural check" in doubles.reason
        assert counts.state == "not-needed" and "rewritten" in counts.reason
    """)


def test_the_notice_and_the_first_correction_are_one_line_each(project):
    script = """
        import hfpatch, accelerate.late, json
        accelerate.double(1), accelerate.double(2), accelerate.late.greet()
        print(json.dumps(hfpatch.status()))
    """
    result = project.run(script)
    notice, correction = result.stderr.splitlines()
    assert notice.startswith(NOTICE)
    assert correction == "hfpatch: doubles has corrected a wrong result. It is wrong."
    assert json.loads(result.stdout)[0] == {
        "id": "doubles",
        "kind": "wrong-result",
        "state": "applied",
        "reason": "affects accelerate <0.18.0; found accelerate 0.17.1",
        "fired": 2,
    }
    for silencer in ({"HFPATCH_QUIET": "1"}, {"RANK": "1", "LOCAL_RANK": "0"}, {"SLURM_PROCID": "3"}):
        assert project.run(script, **silencer).stderr == ""
    assert NOTICE in project.run(script, RANK="0", SLURM_PROCID="3").stderr


def test_status_shows_as_a_table(project):
    project.run("""
        import hfpatch
        status = hfpatch.status()
        assert repr(status).splitlines()[0].split() == ["ID", "KIND", "STATE", "FIRED", "REASON"]
        assert status._repr_html_().count("<tr>") == 5 and "&lt;0.18.0" in status._repr_html_()
    """)


DETECTOR = """
def detect(patch):
    @patch.wrap("accelerate.late:greet")
    def greet(call):
        patch.met()
        return call.proceed()
"""


@pytest.mark.parametrize(
    ("variables", "greeting", "hints"),
    [
        ({}, "hello", 1),
        ({"HFPATCH_ENABLE": "shouts"}, "HELLO", 0),
        ({"HFPATCH_DISABLE": "opt-in"}, "hello", 0),
        ({"HFPATCH_QUIET": "1"}, "hello", 0),
    ],
)
def test_a_run_that_meets_an_opt_in_bug_hears_it_once(project, variables, greeting, hints):
    file = project.root / "hfpatch/bugs/toy/shouts/patch.py"
    project.write(file, file.read_text() + DETECTOR)
    script = f"""
        import accelerate.late as late
        original = late.greet
        import hfpatch
        assert late.greet() == late.greet() == {greeting!r}
        hfpatch.deactivate()
        assert late.greet is original
    """
    assert project.run(script, **variables).stderr.count("To fix it, set HFPATCH_ENABLE=shouts") == hints


@pytest.mark.parametrize(("rank", "daemon", "notices"), [("0", False, 1), ("1", False, 0), ("0", True, 0)])
def test_a_forked_rank_0_speaks_and_its_workers_do_not(project, rank, daemon, notices):
    said = project.run(f"""
        import multiprocessing, os
        from hfpatch.runtime import notices

        def speak():
            os.environ["RANK"] = "{rank}"
            notices.notify("heard")

        child = multiprocessing.get_context("fork").Process(target=speak, daemon={daemon})
        child.start()
        child.join()
    """)
    assert said.stderr.count("heard") == notices
