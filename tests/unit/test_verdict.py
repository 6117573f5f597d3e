"""`hfpatch check`: the verdict, and the kinds of files that say least directly what they install."""

import json
from pathlib import Path

import pytest

OLD_TRAINER = "transformers==4.37.2\naccelerate\n"
OF_ITS_TIME = "transformers==4.37.2\naccelerate==0.26.1\n"


def verdict(check, pins, code=0, script=""):
    contents = {"app/requirements.txt": pins, "app/train.py": script}
    found = check(contents, "app", "--python=3.11", "--json", code=code)["verdict"]
    return found["starts_without_hfpatch"], found["starts_with_hfpatch"], {each["id"] for each in found["obstacles"]}


def test_the_verdict_and_the_commands_come_first(check):
    shown = check({"my pins.txt": f"torch==2.1.2\n{OLD_TRAINER}"}, "my pins.txt", "--python=3.10", code=1).splitlines()
    assert shown[0] == "This stack will not start, with or without hfpatch."
    assert "torch 2.1.2 gets numpy 2." in shown[1] and "Without hfpatch, Trainer cannot be created" in shown[2]
    assert "    hfpatch lock 'my pins.txt' --python=3.10 -o locked.txt" in shown[:14]
    assert "    hfpatch run --use 'my pins.txt' -- python YOUR_SCRIPT.py" in shown[:10]
    assert not any(line.startswith("Crashes") for line in shown) and any("Add --all" in line for line in shown)


def test_each_verdict(check):
    assert verdict(check, OF_ITS_TIME) == (True, True, set())
    assert verdict(check, OLD_TRAINER) == (False, True, {"accelerator-takes-loader-options"})
    assert verdict(check, f"{OF_ITS_TIME}scikit-learn==1.2.2", code=1) == (False, False, {"wheels-need-numpy-1"})
    assert verdict(check, f"{OF_ITS_TIME}scikit-learn==1.2.2\nnumpy<2") == (True, True, set())
    assert verdict(check, "diffusers==0.25.1\nhuggingface_hub<1") == (False, True, {"diffusers-imports-on-new-hub"})


@pytest.mark.parametrize(
    ("script", "obstacles"),
    [
        ("from transformers import SquadExample", {"code-uses-removed-name"}),
        ("import datasets", {""}),
        ("try:\n    from transformers import AdamW\nexcept ImportError:\n    pass", set()),
        ("from mine import Trainer\nTrainer(tokenizer=1)", set()),
        ("print 'from transformers import AdamW'", set()),
    ],
)
def test_what_the_code_uses_counts_and_it_is_never_run(check, script, obstacles):
    found = verdict(check, "transformers>=5\naccelerate", int(bool(obstacles)), f"open('ran', 'w')\n{script}")
    assert found == (not obstacles, not obstacles, obstacles) and not Path("ran").exists()


def test_trainer_needs_accelerate(check):
    assert "Trainer will need accelerate" in check({"r.txt": "transformers\ntorch"}, "r.txt").splitlines()[1]
    found = verdict(check, "transformers\ntorch", 1, "from transformers import Trainer")
    assert found == (False, False, {"trainer-needs-accelerate"})


def test_a_package_that_a_library_does_not_declare(check):
    assert "add setuptools<82" in check({"r.txt": "transformers==4.2.1"}, "r.txt", "--python=3.11")
    assert "Add rich" in check({"r.txt": f"{OF_ITS_TIME}trl==0.9.6"}, "r.txt", "--python=3.11")
    assert "Add rich" not in check({"r.txt": f"{OF_ITS_TIME}trl==0.9.6\nrich"}, "r.txt", "--python=3.11")


def test_an_import_in_a_tool_does_not_stop_the_project(check):
    shown = check({"requirements.txt": OF_ITS_TIME, "tools/convert.py": "import datasets"}, ".").splitlines()
    assert shown[0].startswith("This stack starts") and "tools/convert.py:1 imports datasets" in shown[1]
    assert "will not start" in check({"tools/training/data.py": "import datasets"}, ".", code=1)


def test_an_unknown_package_may_bring_the_libraries_in(check):
    shown = check({"r.txt": "some-framework==1.0"}, "r.txt")
    assert "no known bug applies" not in shown and "some-framework may bring in" in shown and "pip freeze" in shown


def lock_row(name, version):
    return f'[[package]]\nname = "{name}"\nversion = "{version}"\n'


PIN = "transformers==4.38.1"
PROJECTS = {
    "Dockerfile": {
        "Dockerfile": 'FROM python:3.10\nARG V=4.38.1\nRUN pip install -U \\\n "transformers==${V}" && true'
    },
    "script": {"install.sh": f"pip install transformers==4.30.0\npython -m pip install --no-cache-dir {PIN}"},
    "Pipfile": {"Pipfile": '[packages]\ntransformers = {version = "==4.38.1"}'},
    "Pipfile.lock": {"Pipfile.lock": json.dumps({"default": {"transformers": {"version": "==4.38.1"}}})},
    "pixi": {"pixi.toml": '[dependencies]\npython = "3.10.*"\n[pypi-dependencies]\ntransformers = "==4.38.1"'},
    "override": {
        "pyproject.toml": f"[project]\ndependencies = ['transformers<4.30']\n"
        f"[tool.uv]\noverride-dependencies = ['{PIN}']"
    },
    "two builds": {
        "uv.lock": lock_row("transformers", "4.38.1") + lock_row("torch", "2.6.0") + lock_row("torch", "2.7.0")
    },
    "nested": {"setup.cfg": "[flake8]", "requirements/full/requirements.txt": PIN},
    "singular": {"requirement.txt": PIN, "setup.py": "setup(install_requires=read())"},
    "setup.py": {"setup.py": f"open('ran', 'w')\nbase = ['{PIN}']\nsetup(install_requires=base + ['tqdm'])"},
    "editable": {"requirements.txt": "-e .", "pyproject.toml": f"[project]\ndependencies = ['{PIN}']"},
    "wildcard": {"requirements.txt": "transformers>=4.38.*,<4.38.2"},
}


@pytest.mark.parametrize("kind", PROJECTS)
def test_each_kind_of_project(check, kind):
    report = check(PROJECTS[kind], ".", "--json")
    assert report["packages"]["transformers"]["version"] == "4.38.1" and not Path("ran").exists()


def test_a_group_that_names_other_groups(check):
    text = f"[project]\nname = 'demo'\n[project.optional-dependencies]\nall = ['demo[train]']\ntrain = ['{PIN}']"
    assert (
        check({"pyproject.toml": text}, ".", "--extra=all", "--json")["packages"]["transformers"]["version"] == "4.38.1"
    )
