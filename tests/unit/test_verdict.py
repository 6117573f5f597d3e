"""`hfpatch check`: the verdict, and the kinds of files that say least directly what they install."""

import json
from pathlib import Path

import pytest
from packaging.version import Version

from hfpatch.catalog import removed
from hfpatch.cli import _output

OLD_TRAINER = "transformers==4.37.2\naccelerate\n"
OF_ITS_TIME = "transformers==4.37.2\naccelerate==0.26.1\n"


def verdict(check, pins, code=0, script="from transformers import Trainer"):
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


SCRIPTED = "import torch\n\n@torch.jit.script\ndef gelu(x): ..."
DEBERTA = "from transformers import DebertaV2Model"


@pytest.mark.parametrize(
    ("pins", "script", "ids"),
    [
        ("transformers==5.23.0\ntorch==2.16.0", SCRIPTED, {"code-needs-torchscript"}),
        ("transformers==5.23.0\ntorch==2.15.0", SCRIPTED, set()),
        ("transformers==5.23.0\ntorch==2.16.0", SCRIPTED.replace("script", "script_if_tracing"), set()),
        ("transformers==4.57.6\ntorch==2.16.0", DEBERTA, {"models-need-torchscript"}),
        ("transformers==4.57.6\ntorch==2.15.0", DEBERTA, set()),
        ("transformers==5.23.0\ntorch==2.16.0", DEBERTA, set()),
    ],
)
def test_torchscript_is_gone(check, pins, script, ids):
    assert verdict(check, pins, len(ids), script) == (not ids, not ids, ids)


def test_an_older_torch_is_installed_since_use_would_leave_it(check):
    files = {"requirements.txt": "transformers\ntorch", "train.py": SCRIPTED}
    ways = check(files, "train.py", "--python=3.11", "--json", code=1)["verdict"]["ways"]
    assert ways[0]["commands"][0] == "pip install 'torch<2.16'"


def test_bare_code_is_told_all_that_the_verdict_assumes(check):
    cautions = check({"train.py": "from transformers import Trainer"}, "train.py", "--json")["verdict"]["cautions"]
    assert "No file declares its packages. This is for the newest of: transformers, accelerate." in cautions


def test_each_verdict(check):
    assert verdict(check, OF_ITS_TIME) == (True, True, set())
    assert verdict(check, OLD_TRAINER) == (False, True, {"accelerator-takes-loader-options"})
    assert verdict(check, f"{OF_ITS_TIME}scikit-learn==1.2.2", code=1) == (False, False, {"wheels-need-numpy-1"})
    assert verdict(check, f"{OF_ITS_TIME}scikit-learn==1.2.2\nnumpy<2") == (True, True, set())
    old_diffusers = "diffusers==0.25.1\nhuggingface_hub<1", 0, "import diffusers"
    assert verdict(check, *old_diffusers) == (False, True, {"diffusers-imports-on-new-hub"})
    assert verdict(check, OLD_TRAINER, 0, "from transformers import AutoModel") == (True, True, set())


@pytest.mark.parametrize(
    ("script", "obstacles"),
    [
        ("from transformers import SquadExample", {"code-uses-removed-name"}),
        ("import datasets", {"package-is-missing"}),
        ("try:\n    from transformers import AdamW\nexcept ImportError:\n    pass", set()),
        ("def Trainer(tokenizer): ...\nTrainer(tokenizer=1)", set()),
    ],
)
def test_what_the_code_uses_counts_and_it_is_never_run(check, script, obstacles):
    found = verdict(check, "transformers>=5\naccelerate", int(bool(obstacles)), f"open('ran', 'w')\n{script}")
    assert found == (not obstacles, not obstacles, obstacles) and not Path("ran").exists()


CACHE = "from transformers.cache_utils import Cache\n"


@pytest.mark.parametrize(
    ("pins", "script", "starts"),
    [
        ("transformers==4.35.2", CACHE, False),
        ("transformers==4.36.0", CACHE, True),
        ("transformers==4.35.2", f"try:\n    {CACHE}except ImportError:\n    pass", True),
        ("transformers==4.35.2", f"import transformers\nif transformers.__version__ > '4.36':\n    {CACHE}", True),
        ("transformers==4.35.2", "from transformers.models.qwen2.modeling_qwen2 import Qwen2Model", False),
    ],
)
def test_a_module_that_the_pinned_release_does_not_have_yet(check, pins, script, starts):
    obstacles = set() if starts else {"code-needs-other-release"}
    assert verdict(check, pins, int(not starts), script) == (starts, starts, obstacles)


def test_a_later_module_is_cured_by_a_later_release_or_by_a_copy(check):
    contents = {"requirements.txt": "transformers==4.35.2", "train.py": CACHE}
    shown = check(contents, "train.py", "--python=3.11", code=1)
    assert "    pip install transformers==4.36.2\n" in shown and "--use" not in shown and "hfpatch lock" not in shown
    contents["requirements.txt"] = "./fork"
    contents["fork/pyproject.toml"] = '[project]\nname = "transformers"\nversion = "4.35.2"'
    assert "judged as transformers 4.35.2" in check(contents, "train.py", "--python=3.11")


def test_one_release_has_all_the_later_modules_and_replaces_the_pin(check):
    script = (
        f"{CACHE}from transformers.modeling_rope_utils import ROPE_INIT_FUNCTIONS\nfrom datasets import load_metric"
    )
    contents = {"requirements.txt": "transformers==4.35.2\ndatasets", "train.py": script}
    commands = check(contents, "train.py", "--python=3.11", "--json", code=1)["verdict"]["commands"]
    assert commands[0] == "pip install transformers==4.43.4"
    assert commands[-1].endswith(" --use transformers==4.43.4 -- python train.py")


def test_a_development_build_may_be_a_fork_with_more_modules(check):
    script = "from transformers.models.llama.modeling_llama import LlamaModel"
    contents = {"requirements.txt": "transformers==4.27.0.dev0", "train.py": script}
    assert "came in" not in check(contents, "train.py", "--python=3.10")


def test_trainer_needs_accelerate(check):
    assert "Trainer will need accelerate" in check({"r.txt": "transformers\ntorch"}, "r.txt").splitlines()[1]
    found = verdict(check, "transformers\ntorch", 1, "from transformers import Trainer")
    assert found == (False, False, {"trainer-needs-accelerate"})


def test_a_package_that_a_library_does_not_declare(check):
    assert "add setuptools<82" in check({"r.txt": "transformers==4.2.1"}, "r.txt", "--python=3.11", code=1)
    with_trl = f"{OF_ITS_TIME}trl==0.9.6\npyarrow<26"
    assert "Add rich" in check({"r.txt": with_trl}, "r.txt", "--python=3.11")
    assert "Add rich" not in check({"r.txt": f"{with_trl}\nrich"}, "r.txt", "--python=3.11")


def test_the_datasets_that_an_old_trl_brings_in_is_judged(check):
    found = verdict(check, f"{OF_ITS_TIME}trl==0.9.6\nrich", code=1, script="from trl import SFTTrainer")
    assert found == (False, False, {"pyarrow-needs-numpy-2"})


NEWEST = "transformers\naccelerate\n"
GONE = "from huggingface_hub import Repository\n"


def judged(check, files, *arguments):
    """Whether it starts with hfpatch, and all that is said about that."""
    found = check(
        {"requirements.txt": NEWEST, **files}, *(arguments or ["train.py"]), "--json", "--python=3.12", code=None
    )
    return found["verdict"]["starts_with_hfpatch"], json.dumps(found["verdict"])


CALLED = "def work():\n    import natsort\n"
PATHS = (
    "sys.path.append('lib/src')",
    "sys.path.insert(0, os.path.join(os.path.dirname(os.path.abspath(__file__)), 'lib', 'src'))",
    "ROOT = Path(__file__).resolve().parents[0]\nsys.path.append(str(ROOT / 'lib/src'))",
    "sys.path += [f'{os.getcwd()}/lib/src']",
)


@pytest.mark.parametrize(
    ("script", "others", "starts", "said"),
    [
        ("import transformers, natsort, fire", {}, False, "imports natsort, train.py:1 imports fire"),
        ("import os, tqdm, yaml, numpy, torch.nn", {}, True, ""),
        (GONE, {}, False, "huggingface-hub 1.0.0 has removed"),
        ("import utils", {"utils.py": GONE}, False, "utils.py:1"),
        ("import transformers", {"utils.py": GONE}, True, ""),
        (
            "from pkg.a import x",
            {"pkg/__init__.py": "", "pkg/a.py": "from .b import *", "pkg/b.py": GONE},
            False,
            "b.py",
        ),
        (f"{CALLED}work()", {}, False, "train.py:2"),
        (f"{CALLED}if __name__ == '__main__':\n    work()", {}, False, "train.py:2"),
        (f"{CALLED}try:\n    work()\nexcept KeyboardInterrupt:\n    pass", {}, False, "train.py:2"),
        (f"import torch\n{CALLED}torch.multiprocessing.spawn(work)", {}, False, "train.py:3"),
        (
            "from pkg import work\nwork()",
            {"pkg/__init__.py": "from .a import work", "pkg/a.py": CALLED},
            False,
            "a.py:2",
        ),
        ("import helper", {"helper.py": f"{CALLED}if __name__ == '__main__':\n    work()"}, True, ""),
        (CALLED, {}, True, ""),
        (f"import sys\n{CALLED}if sys.argv[1:]:\n    work()", {}, True, "Under a condition, train.py:3"),
        ("class Job:\n    def go(self):\n        import natsort\nJob().go()", {}, None, "may not run"),
        (f"import sys\nif sys.argv[1:]:\n    {GONE}", {}, None, "Repository"),
        ("import importlib\nimportlib.import_module('natsort')", {}, False, "natsort"),
        ("import transformers", {"requirements.txt": f"{NEWEST}torchvision==0.16.0"}, None, "torchvision may bring"),
        ("from transformers import LlamaForCausalLM\nlayer(x, attention_mask=m)", {}, False, "transformers<4.38"),
        ("import transformers\nlayers[0](x, attention_mask=m, position_ids=p)", {}, None, "transformers<4.48"),
        ("import transformers\nlayer(x, attention_mask=m, position_embeddings=p)", {}, True, ""),
        ("import imp", {}, False, "Python 3.12 does not have"),
        ("import rich", {}, None, "check --resolve"),
        ("import natsort", {"requirements.txt": f"{NEWEST}some-tool"}, None, "some-tool may bring it in"),
        ("import sklearn, PIL", {"requirements.txt": f"{NEWEST}scikit-learn\nPillow"}, True, ""),
        ("import datasets", {"datasets/a.json": "{}"}, False, "imports datasets"),
        ("print 'old'", {}, None, "cannot be read as Python"),
        ("import transformers", {"requirements.txt": f"{NEWEST}-r https://example.org/r.txt"}, None, "not fetched"),
        *((f"{each}\nimport mine", {"lib/src/mine.py": GONE}, False, "mine.py:1") for each in PATHS),
        ("sys.path.append(os.environ['X'])\nimport mine", {}, None, "another folder"),
    ],
)
def test_a_script_is_followed(check, script, others, starts, said):
    found, text = judged(check, {"train.py": script, **others})
    assert found is starts and said in text


def test_a_name_in_a_condition_counts(check):
    assert "use_fp16" in judged(check, {"train.py": "import accelerate\nsize = 8 if accelerator.use_fp16 else 1"})[1]


def test_a_keyword_reaches_the_library_through_a_subclass(check):
    own = {"mine.py": "import transformers\nclass Mine(transformers.Trainer):\n    pass"}
    assert (
        "uses Trainer(tokenizer=)" in judged(check, {**own, "train.py": "from mine import Mine\nMine(tokenizer=1)"})[1]
    )


def test_a_projects_own_copy_of_a_library(check):
    fork = {
        "train.py": "import sys\nsys.path.append('peft/src')\nfrom peft import prepare_model_for_int8_training",
        "peft/src/peft/__init__.py": "def prepare_model_for_int8_training(): ...",
    }
    starts, said = judged(check, {**fork, "requirements.txt": "transformers==4.41.2"})
    assert starts is True and "its own peft" in said and "has removed" not in said
    assert judged(check, fork)[0] is None
    assert "peft 0.10.0 has removed" in judged(check, {"requirements.txt": "peft"})[1]  # that one comes first


def test_a_script_finds_its_project(check, tmp_path, monkeypatch):
    files = {"requirements.txt": OF_ITS_TIME, "a/b/run.py": "import transformers", "a/other/requirements.txt": "peft"}
    assert check(files, "a/b/run.py", "--json", "--python=3.11")["files"] == ["requirements.txt"]
    monkeypatch.chdir(tmp_path / "a/b")
    assert check({}, "run.py", "--json", "--python=3.11")["files"] == ["../../requirements.txt"]


def test_a_folder_is_judged_by_the_scripts_that_people_start(check):
    files = {"main.py": "import transformers", "tasks/score.py": f"{GONE}import datasets", "convert.py": GONE}
    starts, said = judged(check, files, ".")
    assert starts is True and "convert.py:1 uses" in said and "tasks/score.py:2 imports datasets" in said
    assert judged(check, {"README.md": "```\ntorchrun --nproc_per_node 2 \\\n tasks/score.py\n```"}, ".")[0] is False
    assert check({}, ".", code=1).startswith("tasks/score.py will not start, with or without hfpatch. main.py starts")


@pytest.mark.parametrize(
    ("pins", "said"),
    [
        ("transformers==4.19.2", "oldest that is supported"),
        ("some-framework==1.0", "hfpatch check --resolve r.txt"),
        (f"{NEWEST}git+https://github.com/huggingface/peft.git", "main branch of peft"),
        ("transformers==4.33.0\naccelerate\ndatasets\nevaluate", "tokenizers 0.13.3 has no wheel"),
    ],
)
def test_what_it_cannot_tell(check, pins, said):
    shown = check({"r.txt": pins}, "r.txt", "--python=3.12", code=1)
    assert "cannot tell" in shown.splitlines()[0] and said in shown and "do not go together" not in shown


def test_it_reports_no_conflict_of_its_own_making(check):
    report = check({"r.txt": "transformers==4.33.0\naccelerate\ndatasets"}, "r.txt", "--python=3.12", "--json", code=1)
    assert (report["packages"]["huggingface-hub"]["version"], report["problems"]) == ("0.36.2", [])
    assert (
        check({"r.txt": "transformers==4.33.0\nhuggingface-hub>=1"}, code=1)["verdict"]["starts_with_hfpatch"] is False
    )


@pytest.mark.parametrize(("version", "starts"), [("4.30.2", None), ("4.31.0", False)])
def test_transformers_refuses_a_lifted_hub_only_from_4_31(check, version, starts):
    commands = f"pip install transformers=={version}\npip install -U 'huggingface-hub>=1'"
    found = check({"install.sh": commands}, "install.sh", "--json", "--python=3.11", code=1)["verdict"]
    assert found["starts_with_hfpatch"] is starts
    assert found["commands"][0].startswith("hfpatch run --use install.sh")


def after_commands(check, *commands):
    contents = {"install.sh": "\n".join(f"pip install {each}" for each in commands), "train.py": "import transformers"}
    report = check(contents, "install.sh", "train.py", "--json", "--python=3.11", code=None)
    majors = (Version(report["packages"][name]["version"]).major for name in ("transformers", "huggingface-hub"))
    return report, report["verdict"]["starts_with_hfpatch"], *majors


@pytest.mark.parametrize("first", ["transformers==4.36.2", "'transformers<5'"])
@pytest.mark.parametrize("later", ["datasets", "evaluate", "diffusers"])
def test_a_later_command_lifts_what_an_earlier_one_brought_in(check, first, later):
    report, starts, transformers, hub = after_commands(check, first, later)
    assert (starts, transformers) == (False, 4) and hub >= 1
    assert any(note.startswith("install.sh:2 replaces huggingface-hub 0.36.2 with") for note in report["notes"])


@pytest.mark.parametrize(
    "commands",
    [
        ("transformers==4.36.2 datasets", "datasets"),
        ("transformers==4.36.2 evaluate", "datasets"),
        ("transformers==4.45.2 trl==0.11.4", "datasets"),
        ("transformers==4.45.2", "peft accelerate"),
        ("transformers==4.45.2", "datasets==2.19.0"),
        ("transformers==4.45.2", "--no-deps datasets"),
        ("accelerate", "transformers==4.45.2"),
    ],
)
def test_a_later_command_keeps_what_fits(check, commands):
    report, *found = after_commands(check, *commands)
    assert found == [True, 4, 0] and not any("replaces" in note for note in report["notes"])


@pytest.mark.parametrize(
    ("command", "starts"),
    [
        ("pip install -U", True),
        ("uv pip install", True),
        ("uv pip install -U", False),
        ("pip install --force-reinstall", False),
        ("pip install --ignore-installed", False),
        ("pip install -U --upgrade-strategy eager", False),
    ],
)
def test_some_options_renew_what_a_package_needs(check, command, starts):
    contents = {"install.sh": f"pip install transformers==4.45.2\n{command} accelerate"}
    assert (
        check(contents, "install.sh", "--json", "--python=3.11", code=None)["verdict"]["starts_with_hfpatch"] is starts
    )


def test_a_later_command_may_replace_a_pinned_transformers(check):
    report, starts, transformers, _ = after_commands(check, "transformers==4.36.2", "peft datasets")
    assert starts and transformers >= 5 and "install.sh:2 replaces transformers 4.36.2" in " ".join(report["notes"])


@pytest.mark.parametrize("later", ["trl==0.11.4", "trl==0.12.2"])
def test_a_choice_that_differs_between_releases_of_pip_is_left_open(check, later):
    report, starts, transformers, _ = after_commands(check, "transformers==4.45.2", later)
    assert (starts, transformers) == (None, 4) and not any("replaces" in note for note in report["notes"])
    assert any("install.sh:2 may keep or replace transformers" in it["text"] for it in report["verdict"]["doubts"])
    assert after_commands(check, "transformers==4.45.2", f"{later} transformers==4.45.2")[1:] == (True, 4, 0)


def test_a_later_command_may_pull_the_hub_from_under_datasets(check):
    report, *found = after_commands(check, "datasets", "transformers==4.36.2")
    assert found == [None, 4, 0] and report["problems"][0].startswith("datasets ")


def test_an_unknown_package_may_have_installed_what_a_later_command_names(check):
    report, starts, *_ = after_commands(check, "transformers==4.36.2 some-harness", "datasets")
    assert starts is None and any("depends on some-harness" in it["text"] for it in report["verdict"]["doubts"])


def test_a_main_branch_is_at_least_the_newest_release_and_a_tag_is_its_own(check):
    line, files = (
        "git+https://github.com/huggingface/peft.git",
        {"train.py": "from peft import prepare_model_for_int8_training"},
    )
    found = check({**files, "requirements.txt": NEWEST + line}, ".", "--json", "--python=3.12", code=1)["verdict"]
    assert found["starts_without_hfpatch"] is False and "HFPATCH_WRITTEN_FOR=peft==" in found["commands"][-1]
    assert check({"r.txt": f"{line}@v0.4.0"}, code=None)["packages"]["peft"]["version"] == "0.4.0"


def test_the_answer_fits_a_screen_and_names_only_what_the_code_can_meet(check, monkeypatch):
    files = {"requirements.txt": "transformers==4.31.0\naccelerate==0.21.0", "train.py": "import transformers"}
    assert "resume-keeps" not in check(files, ".", "--python=3.10") and "resume-keeps" in check(
        {}, ".", "--all", code=None
    )
    met = check({"train.py": "from transformers import Trainer"}, ".", "--json", "--python=3.10")["patches"]
    assert [each["can_meet"] for each in met if each["id"] == "resume-keeps-data-order"] == [True]
    names = [each.name for each in removed.removals("transformers") if each.name.isidentifier()][:60]
    files = {f"requirements-{at}.txt": "peft" for at in range(30)}
    files.update({"requirements.txt": NEWEST, "train.py": f"from transformers import {', '.join(names)}\nimport fire"})
    for columns in (None, 80):
        monkeypatch.setattr(_output, "width", lambda columns=columns: columns)
        shown = check(files, ".", code=1).splitlines()
        assert len(shown) <= 25 and "Type:" in shown and shown[0].startswith("train.py will not start")


@pytest.mark.parametrize(
    ("module", "name", "release"),
    [
        ("transformers.models.qwen2_vl.modeling_qwen2_vl", "Qwen2RMSNorm", "4.57.6"),  # imported, no longer defined
        ("transformers.models.mt5", "MT5TokenizerFast", "4.57.6"),  # hidden from type checkers
        ("transformers.pipelines.base", "AutoModel", "4.57.6"),  # under `... or TYPE_CHECKING`
        ("peft.peft_model", "PEFT_TYPE_TO_MODEL_MAPPING", "0.18.1"),  # from the module's __getattr__
    ],
)
def test_a_name_counts_as_removed_only_when_it_cannot_be_imported(module, name, release):
    [removal] = [each for each in removed.removals(module) if each.name == name]
    assert removal.span.first > Version(release)
