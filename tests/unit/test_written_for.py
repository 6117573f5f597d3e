"""What HFPATCH_WRITTEN_FOR takes, what it turns on, and what the commands say about removed names."""

import json
import os
import subprocess
import sys

import pytest

from hfpatch.catalog import gate, removed, written_for
from hfpatch.catalog.diagnosis import fixes, matching
from hfpatch.catalog.matrix import load_matrix
from hfpatch.runtime.settings import read_settings
from tests.unit.conftest import CHECKOUT, clean_environment

JULY_2023 = {"transformers": "4.31.0", "accelerate": "0.21.0", "peft": "0.4.0"}


def hfpatch(*arguments, cwd=None, **variables):
    settings = clean_environment(PYTHONPATH=str(CHECKOUT), **variables)
    return subprocess.run(
        [sys.executable, "-m", "hfpatch", *arguments], env=settings, cwd=cwd, capture_output=True, text=True
    )


@pytest.mark.parametrize(
    "text",
    [
        "2023-08-01",
        " 2023-8-1\r\n",
        "transformers==4.31.0",
        "transformers==4.31.0, peft==0.4.0",
        "'Transformers == 4.31.0' \"peft=0.4.0\"",
        "transformers[torch]~=4.31.0;accelerate==0.21.0",
        "transformers==4.31.0.* torch==2.0.1",
    ],
)
def test_each_way_to_type_it(text):
    assert written_for.parse(text).items() >= JULY_2023.items()


def test_a_library_that_is_not_named_counts_as_of_the_newest_pin():
    found = written_for.parse("transformers==4.25 peft==0.7.1")
    assert (found["transformers"], found["accelerate"]) == ("4.25", "0.25.0")
    assert written_for.parse("transformers==3.0")["accelerate"] == "0"
    assert written_for.parse(" ") == {}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("4.31", "cannot read '4.31'"),
        ("transformers>=4.31", "cannot read"),
        ("transfomers==4.31", "'transfomers' is not a library"),
        ("transformers==4.x.1", "not a version of transformers"),
        ("2023-13-01", "is not a date"),
        ("peft==0.4 peft==0.5", "both 0.4 and 0.5"),
    ],
)
def test_a_mistake_is_named_wherever_it_is_made(text, cause, monkeypatch):
    with pytest.raises(ValueError, match=f"written_for.*{cause}"):
        read_settings(written_for=text)
    monkeypatch.setenv("HFPATCH_WRITTEN_FOR", text)
    [mistake] = read_settings().mistakes
    assert mistake.startswith("HFPATCH_WRITTEN_FOR: ") and cause in mistake
    assert read_settings(written_for="2023-08-01").mistakes == ()


def test_run_hands_it_on_or_refuses_it():
    show = ["--", sys.executable, "-c", "import os; print(os.environ['HFPATCH_WRITTEN_FOR'])"]
    assert hfpatch("run", "--written-for", "peft==0.4 torch==2.0", *show).stdout == "peft==0.4 torch==2.0\n"
    refused = hfpatch("run", "--written-for", "last year", *show)
    assert (refused.returncode, refused.stdout) == (2, "") and "cannot read 'last'" in refused.stderr


def test_the_import_survives_a_mistake(project):
    done = project.run("import hfpatch, accelerate; print(accelerate.double(2))", HFPATCH_WRITTEN_FOR="soon")
    assert done.stdout == "4\n" and "HFPATCH_WRITTEN_FOR: cannot read 'soon'" in done.stderr


@pytest.mark.parametrize(
    ("patch_id", "text", "state"),
    [
        ("config-keeps-old-defaults", "", "available"),
        ("config-keeps-old-defaults", "transformers==4.57", "waiting"),
        ("config-keeps-old-defaults", "transformers==5.0", "available"),
        ("transformers-keeps-old-names", "transformers==5.0", "waiting"),
        ("transformers-keeps-old-names", "transformers==5.2", "available"),
    ],
)
def test_an_old_api_is_on_for_code_from_before_its_removal(patch_id, text, state):
    [entry] = [each for each in load_matrix().patches if each.id == patch_id]
    settings = gate.Settings({}, {}, written_for=written_for.parse(text))
    assert gate.decide(entry, {"transformers": "5.2.0"}, {}, settings).state == state


@pytest.mark.parametrize(
    ("message", "summary", "fix"),
    [
        (
            "ImportError: cannot import name 'AdamW' from 'transformers' (/x/__init__.py)",
            "transformers 4.50.0 has removed transformers.AdamW.",
            "HFPATCH_WRITTEN_FOR to the code's own",
        ),
        ("ModuleNotFoundError: No module named 'transformers.deepspeed'", "4.46.0 has removed", "WRITTEN_FOR"),
        ("AttributeError: module transformers has no attribute deepspeed", "transformers.deepspeed", "WRITTEN_FOR"),
        ("AttributeError: BertTokenizer has no attribute encode_plus", "5.0.0", "HFPATCH_WRITTEN_FOR"),
        ("AttributeError: 'MyTrainer' object has no attribute 'tokenizer'", "Trainer.tokenizer", "WRITTEN_FOR"),
        ("ImportError: cannot import name 'SquadExample' from 'transformers'", "5.20.0", '"transformers<5.20.0"'),
        ("TypeError: LoraConfig.__init__() got an unexpected keyword argument 'merge_weights'", "peft 0.3.0", "peft<"),
        (
            "AttributeError: module 'huggingface_hub' has no attribute 'HfFolder'",
            "huggingface-hub 1.0.0",
            "WRITTEN_FOR",
        ),
        ("ImportError: cannot import name 'Repository' from 'huggingface_hub'", "1.0.0", '"huggingface-hub<1.0.0"'),
        ("ModuleNotFoundError: No module named 'diffusers.models.unet_2d_blocks'", "diffusers 0.29.0", "WRITTEN_FOR"),
        ("ImportError: cannot import name 'load_metric' from 'datasets'", "datasets 3.0.0", '"datasets<3.0.0"'),
        ("TypeError: SFTConfig.__init__() got an unexpected keyword argument 'max_seq_length'", "trl 0.20.0", "trl<"),
        ("TypeError: SFTTrainer.__init__() got an unexpected keyword argument 'tokenizer'", "trl 0.16.0", "trl<"),
    ],
)
def test_diagnose_says_which_release_removed_a_name(message, summary, fix):
    [match] = matching.diagnose([message]).matches
    assert summary in match.entry.readme.summary and fix in fixes.how_to_fix(match.entry)
    assert fixes.how_to_fix(match.entry).startswith("In the project's folder, run: hfpatch run --use . -- COMMAND")


@pytest.mark.parametrize(
    "lines",
    [
        ["ImportError: cannot import name 'NeverThere' from 'transformers'"],
        ["AttributeError: 'Dog' object has no attribute 'tokenizer'"],
        ["AttributeError: 'Namespace' object has no attribute 'max_seq_length'"],
        ["transformers==4.31.0", "ImportError: cannot import name 'AdamW' from 'transformers'"],
    ],
)
def test_diagnose_leaves_other_errors_alone(lines):
    assert matching.diagnose(lines).matches == []


def test_every_removal_names_a_patch_that_exists():
    assert {each.patch for each in removed.mentioning("")} - {each.id for each in load_matrix().patches} == {""}


SCRIPT = """open("ran", "w")
import transformers as tf
from peft import prepare_model_for_int8_training
from transformers.modeling_utils import PreTrainedModel, apply_chunking_to_forward
class Own(PreTrainedModel):
    def prepare_inputs_for_generation(self, past): return past.get_usable_length(1), self.get_head_mask()
    def get_head_mask(self): ...
tf.Trainer(tokenizer=tf.AutoModel.from_pretrained("x", load_in_8bit=True))
"""


@pytest.mark.parametrize("given", ["train.py", "."])
def test_check_reads_code_that_comes_with_no_requirements(tmp_path, given):
    (tmp_path / "train.py").write_text(SCRIPT)
    done = hfpatch("check", given, "--json", "--python=3.12", cwd=tmp_path)
    report = json.loads(done.stdout)
    assert {each["name"]: each["removed_in"] for each in report["removed_apis"]} == {
        "peft.prepare_model_for_int8_training": "0.10.0",
        "transformers.modeling_utils.apply_chunking_to_forward": "4.56.0",
        "PreTrainedModel.generate": "4.52.0",
        "Cache.get_usable_length": "4.54.0",
        "Trainer(tokenizer=)": "5.0.0",
        "from_pretrained(load_in_8bit=)": "5.0.0",
    }
    assert report["written_for"] == "peft==0.9.0,transformers==4.51.3" and not (tmp_path / "ran").exists()
    verdict = report["verdict"]
    assert (verdict["starts_without_hfpatch"], verdict["starts_with_hfpatch"], done.returncode) == (False, True, 0)
    use, shared = verdict["commands"]
    assert use == "hfpatch run --use 'peft==0.9.0 transformers==4.51.3' -- python train.py"
    assert shared.startswith(f"HFPATCH_WRITTEN_FOR={report['written_for']} hfpatch run")
    assert "says when the code was written" in report["notes"][0]


def test_check_takes_the_release_that_the_project_asks_for(tmp_path):
    (tmp_path / "train.py").write_text("from transformers import AdamW")
    (tmp_path / "requirements.txt").write_text("transformers>=4.28.1")
    assert (
        "HFPATCH_WRITTEN_FOR=transformers==4.28.1 hfpatch run"
        in hfpatch("check", ".", "--python=3.12", cwd=tmp_path).stdout
    )
    (tmp_path / "requirements.txt").write_text("transformers==4.37.2\naccelerate==0.26.1")
    shown = hfpatch("check", ".", "--all", cwd=tmp_path).stdout
    assert shown.startswith("train.py starts, with or without") and "those releases, set HFPATCH_WRITTEN_FOR" in shown


CONFIG = {"config.json": '{"transformers_version": "4.37.2"}'}


@pytest.mark.parametrize(
    ("files", "day", "what", "release"),
    [
        ({"requirements.txt": "transformers>=4.28.1", **CONFIG}, "", "transformers==4.28.1", "4.28.1"),
        (CONFIG, "", "transformers==4.37.2", "4.37.2"),
        ({"requirements.txt": "transformers"}, "2023-08-01", ".", "4.31.0"),
        ({}, "2023-08-01", ".", "4.31.0"),
        ({"requirements.txt": "transformers\npeft==0.4.0"}, "", ".", "4.30.2"),
        ({"requirements.txt": "transformers"}, "2026-01-01", "transformers==4.49.0", "4.49.0"),  # too late to be right
    ],
)
def test_check_takes_the_release_from_the_pins_the_config_or_the_day(tmp_path, files, day, what, release):
    for name, text in {"train.py": "from transformers import AdamW", **files}.items():
        (tmp_path / name).write_text(text)
    for words in ("init", "add .", "-c user.name=a -c user.email=a@b.example commit -m first") if day else ():
        variables = {**os.environ, "GIT_COMMITTER_DATE": f"{day}T12:00:00Z"}
        subprocess.run(["git", *words.split()], cwd=tmp_path, env=variables, check=True, capture_output=True)
    report = json.loads(hfpatch("check", ".", "--json", "--python=3.12", cwd=tmp_path).stdout)
    assert report["verdict"]["commands"][0] == f"hfpatch run --use {what} -- python train.py"
    assert report["written_for"] == f"transformers=={release}"


def test_check_names_what_the_other_libraries_have_removed(tmp_path):
    (tmp_path / "train.py").write_text(
        "from huggingface_hub import HfFolder, Repository, cached_download\n"
        "from diffusers.models.unet_2d_blocks import UNetMidBlock2D\n"
        "import datasets, trl\n"
        "datasets.load_metric, trl.SFTConfig(max_seq_length=8, learning_rate=1.0), trl.RewardConfig(learning_rate=1.0)"
    )
    report = json.loads(hfpatch("check", ".", "--json", "--python=3.12", cwd=tmp_path).stdout)
    assert {each["name"]: each["patch"] for each in report["removed_apis"]} == {
        "huggingface_hub.HfFolder": "huggingface-hub-keeps-old-names",
        "huggingface_hub.Repository": "",
        "diffusers.models.unet_2d_blocks.UNetMidBlock2D": "diffusers-keeps-old-names",
        "datasets.load_metric": "",
        "SFTConfig(max_seq_length=)": "",
    }
    assert report["verdict"]["commands"][0].startswith("hfpatch run --use ")
