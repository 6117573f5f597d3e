"""Each minor series of transformers 4 through `--use`, on today's Pythons and torch, against a native stack.

`python -m lab series [SERIES|PYTHON ...]`. What has passed is kept until all have, so a run that was cut off goes on.
"""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from packaging.version import Version

from hfpatch.catalog.releases import load_releases
from lab import catalogue
from lab.cache import ROOT, environment, once
from lab.environments import stacks, todays, venvs
from lab.grid import job
from lab.projects import hub

NATIVE = stacks.named()["qlora"]
_KEPT = [Version(name) for name, each in load_releases()["transformers"].items() if not each.yanked]
RELEASES = {f"4.{each.minor}": str(each) for each in _KEPT if Version("4.25") <= each < Version("4.58")}
_PYTHONS = ("3.12", "3.14")
_PASSED = ROOT / "series-passed.json"
_REPORT = catalogue.REPORTS / "series.md"
_SHOWN = ("accelerate", "peft", "huggingface-hub", "datasets")
_MODEL = """
import sys, torch, transformers
torch.manual_seed(0)
sizes = dict(vocab_size=32, n_embd=8, n_layer=1, n_head=2, bos_token_id=1, eos_token_id=2)
config = transformers.GPT2Config(initializer_range=0.5, **sizes)  # or its tokens would be all alike
transformers.GPT2LMHeadModel(config).save_pretrained(sys.argv[1])
"""


def _job(command: list[object], models: Path) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory() as folder, hub.serving(models) as address:
        # Only what the job imports is compiled, which halves the time that a set takes.
        variables = environment(HF_HOME=folder, HF_ENDPOINT=address, UV_COMPILE_BYTECODE="0", **todays.VARIABLES)
        arguments = [*map(str, command), "-m", job.__name__, "lab/gpt2"]
        return subprocess.run(arguments, cwd=folder, env=variables, capture_output=True, text=True, timeout=900)


def _reference() -> Path:
    """A folder with the model, and with the job's numbers on a native stack without hfpatch."""

    def build(folder: Path) -> None:
        python = venvs.build(NATIVE).python
        subprocess.run([python, "-c", _MODEL, folder / "gpt2"], check=True, env=environment())
        done = _job([python], folder)
        assert not done.returncode, done.stderr
        (folder / "numbers.json").write_text(done.stdout.splitlines()[-1])

    return once(ROOT / "models" / f"series-{venvs.digest(NATIVE, _MODEL, Path(job.__file__).read_text())}", build)


def trial(release: str, python_version: str) -> dict[str, Any]:
    """The releases that were used, and under `problem` how the job differs from the native one, if it does."""
    reference, python = _reference(), todays.python(python_version)
    through = [python, "-m", "hfpatch", "run", "--use", f"transformers=={release}", "--", python]
    done = _job(through, reference)
    if done.returncode:
        return {"problem": done.stderr[-3000:]}
    found, native = json.loads(done.stdout.splitlines()[-1]), json.loads((reference / "numbers.json").read_text())
    status = [*map(str, through), "-m", "hfpatch", "status", "--json"]
    used = json.loads(subprocess.check_output(status, env=environment(**todays.VARIABLES), stderr=subprocess.DEVNULL))
    other = [*(native.keys() ^ found.keys()), *job.differences(found, native)]
    assert used["use"]["releases"]["transformers"] == release
    return {**used["use"], "problem": f"other numbers: {', '.join(other)}" if other else ""}


def _page(passed: dict[str, Any]) -> str:
    places = [f"Python {each}, torch {todays.STACKS[each].torch}" for each in _PYTHONS]
    lines = [
        "# Each series of transformers 4 through `--use`",
        "",
        "`python -m lab series` writes this page. A LoRA job downloads a model from a local server, trains, evaluates,",
        "saves, generates and resumes. In each cell it gave the loss, the weights and the tokens that it gives",
        f"without hfpatch on Python {NATIVE.python} with {NATIVE}.",
        "",
        f"| transformers | {' | '.join([*_SHOWN, *places])} |",
        "| --- " * (1 + len(_SHOWN) + len(places)) + "|",
    ]
    for release in RELEASES.values():
        used = [passed[f"{release} {python}"]["releases"] for python in _PYTHONS]
        shown = [", ".join(dict.fromkeys(each.get(name, "installed") for each in used)) for name in _SHOWN]
        cells = [f"the same, with tokenizers {each.get('tokenizers', 'as installed')}" for each in used]
        lines.append(f"| {' | '.join([release, *shown, *cells])} |")
    return "\n".join([*lines, ""])


def main(names: list[str]) -> None:
    if unknown := set(names) - {*RELEASES, *todays.STACKS}:
        sys.exit(f"Not a series or a Python: {', '.join(sorted(unknown))}")
    passed = json.loads(_PASSED.read_text()) if _PASSED.exists() else {}
    failed = False
    for python in [each for each in names if each in todays.STACKS] or _PYTHONS:
        for release in [RELEASES[each] for each in names if each in RELEASES] or RELEASES.values():
            if (name := f"{release} {python}") in passed:
                continue
            result = trial(release, python)
            print(f"transformers {release} on Python {python}: {result['problem'] or 'the same'}", flush=True)
            failed |= bool(result["problem"])
            if not result["problem"]:
                passed[name] = result
                _PASSED.with_suffix(".new").write_text(json.dumps(passed))
                _PASSED.with_suffix(".new").replace(_PASSED)

    if all(f"{release} {python}" in passed for release in RELEASES.values() for python in _PYTHONS):
        _REPORT.write_text(_page(passed))
        _PASSED.unlink()
    sys.exit(failed)


if __name__ == "__main__":
    main(sys.argv[1:])
