"""One project, from its clone to its job: as it resolves today, with hfpatch on that, and as locked."""

from __future__ import annotations

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from lab.cache import ROOT, environment, once
from lab.environments import stacks, venvs
from lab.projects import hub, installs

HERE = Path(__file__).parent
_SHOWN = ("transformers", "accelerate", "torch", "numpy")
_STAY_ON_THIS_MACHINE = {
    **dict.fromkeys(
        ("HF_DATASETS_OFFLINE", "HF_EVALUATE_OFFLINE", "HF_HUB_DISABLE_TELEMETRY", "DISABLE_TELEMETRY"), "1"
    ),
    "WANDB_MODE": "disabled",
    "WANDB_ERROR_REPORTING": "false",
    "GRADIO_ANALYTICS_ENABLED": "False",
}


def run(name: str, project: dict[str, str]) -> dict[str, Any]:
    python, requirements = project["python"], "\n".join(project["asks_for"].split()) + "\n"
    with tempfile.TemporaryDirectory() as scratch:
        clone = _clone(Path(scratch, name), name, requirements, project.get("day", ""))
        report = json.loads(_hfpatch("check", str(clone), "--python", python, "--resolve", "--json").stdout)
        locking = _hfpatch("lock", str(clone), "--python", python)
    if locking.returncode:
        raise RuntimeError(f"hfpatch lock failed for {name}:\n{locking.stderr}")
    today, locked = installs.pins_in(installs.as_of_today(requirements, python)), installs.pins_in(locking.stdout)
    verdict, for_the_lock = report["verdict"], re.findall(r"HFPATCH_WRITTEN_FOR=(\S+)", locking.stdout)
    # hfpatch cannot stand in for another library's old interface, or for a package that nothing installs.
    helped = (
        installs.as_of_today(requirements + "\n".join(project["and_today"].split()), python)
        if "and_today" in project
        else ""
    )
    more = {"helped": job(name, installs.pins_in(helped), python, "helped", report["written_for"])} if helped else {}
    return {
        "today": {each: today.get(each, "") for each in _SHOWN},
        "lock": {each: locked.get(each, "") for each in _SHOWN},
        "day": locking.stdout.partition("# Day: ")[2][:10],
        "check": {"plain": verdict["starts_without_hfpatch"], "patched": verdict["starts_with_hfpatch"]},
        "plain": job(name, today, python, "plain"),
        "patched": job(name, today, python, "patched", report["written_for"]),
        "locked": job(name, locked, python, "locked", "".join(for_the_lock)),
        **more,
    }


def job(name: str, pins: dict[str, str], python: str, way: str, written_for: str = "") -> dict[str, Any]:
    """Its loss. Or its error, and what `hfpatch diagnose` makes of its log."""
    start = f"{'import hfpatch; ' * (way != 'plain')}import runpy; runpy.run_path('train.py', run_name='__main__')"
    command = [str(installs.install(pins, python)), "-c", start]
    with tempfile.TemporaryDirectory() as folder, hub.serving(_models()) as address:
        shutil.copy(HERE / "jobs" / f"{name}.py", Path(folder, "train.py"))
        shutil.copy(_models() / "data.jsonl", folder)
        homes = dict.fromkeys(("HF_HOME", "TORCH_HOME", "WANDB_DIR"), folder)
        variables = environment(LAB_MODELS=str(_models()), HF_ENDPOINT=address, **homes, **_STAY_ON_THIS_MACHINE)
        variables["HFPATCH_WRITTEN_FOR"] = written_for
        done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True, timeout=900)
    log = ROOT / "projects" / f"{name}-{way}.log"
    log.write_text(done.stdout + done.stderr)
    if not done.returncode:
        return json.loads(next(line for line in reversed(done.stdout.splitlines()) if line.startswith('{"loss"')))
    matches = json.loads(_hfpatch("diagnose", str(log), "--json").stdout)
    errors = [line for line in done.stderr.splitlines() if line.partition(":")[0].endswith(("Error", "Exception"))]
    error = " ".join(word for word in [*errors[-1:], ""][0].split() if "/" not in word)  # without this machine's paths
    return {"error": error[:160], "diagnosis": next((each["id"] for each in matches["patches"]), "")}


def _clone(folder: Path, name: str, requirements: str, day: str) -> Path:
    folder.mkdir()
    (folder / "requirements.txt").write_text(requirements)
    shutil.copy(HERE / "jobs" / f"{name}.py", folder / "train.py")
    (folder / "lab/projects").mkdir(parents=True)
    shutil.copy(HERE / "support.py", folder / "lab/projects")
    (folder / "lab/projects/models.py").write_text("TEXTS = []\n")  # all that a job takes of it
    variables = environment(GIT_AUTHOR_DATE=f"{day}T12:00:00Z", GIT_COMMITTER_DATE=f"{day}T12:00:00Z")
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Start"]) if day else ():
        git = ["git", "-c", "user.name=lab", "-c", "user.email=lab@example.org"]
        subprocess.run([*git, *step], cwd=folder, env=variables, check=True, capture_output=True)
    return folder


def _hfpatch(*arguments: str) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-m", "hfpatch", *arguments]
    return subprocess.run(command, env=environment(), capture_output=True, text=True)


def _models() -> Path:
    def write(folder: Path) -> None:
        python = venvs.build(stacks.named()["llava"], tools=("sentencepiece",)).python
        subprocess.run([str(python), "-m", "lab.projects.models", str(folder)], env=environment(), check=True)

    return once(ROOT / "projects" / "models", write)
