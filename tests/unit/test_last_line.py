"""The line that follows the traceback of a job that has died of a known error."""

import pytest

DIES = "import hfpatch, accelerate.late\n{}\nraise ValueError('the toy broke')"
README = "# Toy\n\nIt is wrong.\n\n## What to do\n\nFixes it.\n\n## Error messages\n\n```text\nthe toy broke\n```\n"


def last_words(project, bug, first="", code=1, **variables):
    project.write(f"hfpatch/bugs/toy/{bug}/README.md", README)
    return project.run(DIES.format(first), code=code, **variables).stderr.partition("the toy broke\n")[2].splitlines()


def test_it_names_the_opt_in(project):
    said = "hfpatch: It is wrong. To fix it, set HFPATCH_ENABLE=shouts (hfpatch explain shouts)"
    assert last_words(project, "shouts") == [said]


def test_it_names_the_pin(project):
    project.entries["old"] = {
        **project.entries["counts"],
        "id": "old",
        "kind": "advisory",
        "pin": "accelerate>=0.18 x<2",
    }
    project.write_matrix()
    [line] = last_words(project, "old")
    assert 'install "accelerate>=0.18" "x<2"' in line


def test_it_speaks_of_a_patch_only_if_that_was_off(project):
    assert last_words(project, "counts") == []
    [line] = last_words(project, "counts", HFPATCH_DISABLE="counts")
    assert "turned off by HFPATCH_DISABLE" in line
    project.set_version("0.18.0")
    assert last_words(project, "counts", HFPATCH_DISABLE="counts") == []


@pytest.mark.parametrize("variables", [{"HFPATCH": "0"}, {"HFPATCH_QUIET": "1"}])
def test_it_can_be_silenced(project, variables):
    assert last_words(project, "shouts", **variables) == []


def test_other_hooks_go_on_working_and_nothing_is_loaded_before(project):
    first = (
        "import sys; assert sys.excepthook is sys.__excepthook__\n"
        "assert not [name for name in sys.modules if 'last_line' in name or 'diagnosis' in name]\n"
        "sys.excepthook = lambda *raised: print(f'{raised[1]}\\nmine', file=sys.stderr)"
    )
    mine, line = last_words(project, "shouts", first)
    assert mine == "mine" and line.startswith("hfpatch: It is wrong.")


def test_an_error_that_was_caught_is_none_of_its_business(project):
    first = "import traceback\ntry: raise ValueError('the toy broke')\nexcept ValueError: traceback.print_exc()"
    assert last_words(project, "shouts", first + "\nexit(3)", code=3) == []
