"""Programs of 2023 give on later releases, with hfpatch, what they give on transformers 4.31 without it."""

import functools
import json
import math
import subprocess
import tempfile
from pathlib import Path

import pytest

from lab.cache import CHECKOUT, environment
from lab.environments import releases, stacks, venvs
from lab.models import downloaded

WRITTEN_FOR = "transformers==4.31.0 peft==0.4.0"
MODELS = [f"remote_models.{each}" for each in ("chatglm", "baichuan", "llava")]
SCRIPTS = [f"scripts.{each}" for each in ("alpaca", "alpaca_lora", "fastchat")]
NAMES = ("masks", "modeling", "optimizer", "tokenizers", "decoding", "beam_scorer", "training", "head_on_bert")
PROGRAMS = (*MODELS, *SCRIPTS, *(f"names.{each}" for each in NAMES))
LATER = ("4.40.2", "4.46.3", "4.51.3", "4.57.6", "5.0.0", "newest")

_scratch = tempfile.TemporaryDirectory()


def stack_of(release):
    if release in stacks.named():
        return stacks.named()[release]
    stack = stacks.around("transformers", release)
    return stack.repinned("peft", releases.contemporary("peft", stack.day))


@functools.lru_cache(maxsize=None)
def results(release, programs, written_for=None):
    """With None, hfpatch is not active. Returns what hfpatch said too."""
    if release != "qlora":
        results("qlora", programs)  # it writes the checkpoints
    python, folder = venvs.build(stack_of(release)).python, Path(tempfile.mkdtemp(dir=_scratch.name))
    run = [] if written_for is None else [python, "-m", "hfpatch", "run", "--written-for", written_for, "--"]
    command = [*run, python, "-m", "tests.old_code.programs", _scratch.name, folder / "results", *programs]
    settings = environment(HF_HUB_OFFLINE="1", CUDA_VISIBLE_DEVICES="", HF_MODULES_CACHE=str(folder / "modules"))
    done = subprocess.run(command, cwd=CHECKOUT, env=settings, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-4000:]
    said = [line[line.index("hfpatch: ") :] for line in done.stderr.splitlines() if "hfpatch: " in line]
    return json.loads((folder / "results").read_text()), said


def differences(found, expected, where=""):
    if isinstance(expected, dict) and isinstance(found, dict) and found.keys() == expected.keys():
        for name in expected:
            yield from differences(found[name], expected[name], f"{where}[{name!r}]")
    elif isinstance(expected, list) and isinstance(found, list) and len(found) == len(expected):
        for place, pair in enumerate(zip(found, expected)):
            yield from differences(*pair, f"{where}[{place}]")
    elif isinstance(expected, float) and isinstance(found, (int, float)):
        # Trainer logs a loss with four decimals, and the newest with four digits.
        if not math.isclose(found, expected, rel_tol=5e-4 if "losses" in where else 1e-4, abs_tol=1e-4):
            yield f"{where}: {found}, not {expected}"
    elif found != expected:
        yield f"{where}: {str(found)[:300]}, not {str(expected)[:300]}"


def check(release, programs, program):
    expected, found = results("qlora", programs)[0][program], results(release, programs, WRITTEN_FOR)[0][program]
    faults = [each["error"] for each in (expected, found) if "error" in each] or list(differences(found, expected))
    if faults:
        pytest.fail("\n".join(faults[:6]), pytrace=False)


CASES = [
    pytest.param(release, program, marks=[pytest.mark.slow] * (release != "newest"))
    for release in LATER
    for program in PROGRAMS
    if program != "names.beam_scorer" or release not in LATER[:3]  # they have their own, which counts in another way
]


@pytest.mark.parametrize("release,program", CASES)
def test_it_gives_the_old_results(release, program):
    check(release, PROGRAMS, program)


@pytest.mark.slow
def test_none_of_them_runs_on_the_newest_without_hfpatch():
    assert [name for name, each in results("newest", PROGRAMS)[0].items() if "error" not in each] == []


def test_changed_defaults_are_named():
    said = "\n".join(results("newest", PROGRAMS, WRITTEN_FOR)[1])
    assert all(each in said for each in ("use_seedable_sampler", "model_accepts_loss_kwargs", "save_safetensors=False"))
    assert "cannot apply" not in said


@pytest.mark.slow
def test_distilgpt2_is_fine_tuned_to_the_old_losses():
    Path(_scratch.name, "public.json").write_text(json.dumps({"distilgpt2": str(downloaded("distilbert/distilgpt2"))}))
    programs = ("scripts.distilgpt2",)
    check("newest", programs, *programs)
    print(*(results(*each)[0] for each in (("qlora", programs), ("newest", programs, WRITTEN_FOR))), sep="\n")
