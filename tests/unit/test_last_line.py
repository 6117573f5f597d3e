"""The line that follows the traceback of a job that has died of a known error."""

import sys
from types import SimpleNamespace

import pytest

from hfpatch.runtime import last_line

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


def way_for(file, **model):
    """What a job is told that dies in this file."""
    with pytest.raises(ZeroDivisionError) as caught:
        exec(compile("1 / 0", str(file), "exec"), model)
    return last_line._way_for(caught.tb)


def test_old_code_is_sent_to_its_own_project_or_model(tmp_path, monkeypatch):
    node = tmp_path / "custom nodes"
    node.mkdir()
    (node / "requirements.txt").write_text("transformers")
    assert way_for(node / "src" / "old.py") == f"hfpatch run --use '{node}' -- COMMAND"
    monkeypatch.chdir(node)
    assert way_for("old.py") == "hfpatch run --use . -- COMMAND"
    assert way_for(tmp_path / "alone.py").startswith("hfpatch run --use YYYY-MM-DD -- COMMAND")

    remote, snapshot = tmp_path / "transformers_modules/a/b/1f2e/modeling.py", tmp_path / "models--a--b/snapshots/1f2e"
    assert way_for(remote) == "hfpatch run --use MODEL_FOLDER -- COMMAND"
    snapshot.mkdir(parents=True)
    (snapshot / "config.json").write_text("{}")
    assert f"--use {snapshot} --" in way_for(remote, pretrained_model_name_or_path=snapshot)
    monkeypatch.setitem(sys.modules, "huggingface_hub.constants", SimpleNamespace(HF_HUB_CACHE=str(tmp_path)))
    assert f"--use {snapshot} --" in way_for(remote)
