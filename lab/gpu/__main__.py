"""Runs every placement probe that one GPU allows, on the simulator and on a real GPU, and compares the answers.

python -m lab.gpu --fetch 3.12   where there is a network, for the Python of the machine with the GPU
python -m lab.gpu                on that machine, with a Python that has torch and numpy
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from lab.cache import CHECKOUT, environment
from lab.gpu import offline

# A real GPU and the simulator word these differently.
_FAULTS = ("same device", "out of memory")


def run(folders: list[Path], visible_gpu: str, cases: list[str]) -> dict[str, Any]:
    variables = environment(CUDA_VISIBLE_DEVICES=visible_gpu, LAB_GPUS="1", HF_HUB_OFFLINE="1")
    variables.update(PYTHONPATH=os.pathsep.join(map(str, [CHECKOUT, *folders])), PYTORCH_NVML_BASED_CUDA_CHECK="1")
    variables.pop("PYTHONNOUSERSITE")  # the machine's torch may be there
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, "-m", "lab.gpu.worker", f"{scratch}/results", *cases]
        done = subprocess.run(command, cwd=scratch, env=variables, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"The cases could not run:\n{done.stderr[-3000:]}")
        return json.loads(Path(scratch, "results").read_text())


def gist(outcome: dict[str, Any]) -> Any:
    if "error" not in outcome:
        return outcome
    return next((each for each in _FAULTS if each in outcome["error"]), outcome["error"].partition(":")[0])


def disagreements(simulated: dict[str, Any], real: dict[str, Any]) -> list[str]:
    return [
        f"{name}, {how} hfpatch: the simulator gives {ours}, the GPU {theirs}"
        for name in real
        for how, ours, theirs in zip(("without", "with"), simulated[name], real[name] or [{"error": "no result"}] * 2)
        if gist(ours) != gist(theirs)
    ]


def first_gpu() -> str:
    """Empty if torch sees none. Asked in another process, so that this one takes no memory there."""
    script = "import torch; print(torch.cuda.is_available())"
    asked = subprocess.run([sys.executable, "-c", script], capture_output=True)
    if asked.returncode:
        sys.exit(f"{sys.executable} cannot import torch.")
    return os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0] if b"True" in asked.stdout else ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--fetch", metavar="X.Y", help="download the wheels for that Python, and do nothing else")
    if python := parser.parse_args().fetch:
        offline.fetch(python)
        return 0
    gpu = first_gpu()

    def compare(stack: str, folders: list[Path]) -> list[str]:
        simulated = run(folders, "", [])
        cases = [name for name, outcomes in simulated.items() if outcomes]
        failing = [sum("error" in simulated[name][patched] for name in cases) for patched in (0, 1)]
        found = disagreements(simulated, run(folders, gpu, cases)) if gpu else []
        summary = f"{stack}: {len(cases)} of {len(simulated)} cases need only one GPU."
        summary += f" On the simulator, {failing[0]} raise without hfpatch and {failing[1]} with it."
        summary += f" The real GPU disagrees on {len(found)} runs." if gpu else ""
        left = [f"{name}: {simulated[name][1]['error']}" for name in cases if "error" in simulated[name][1]]
        print(summary, *left, *found, sep="\n  ", flush=True)
        return found

    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        stacks = offline.unpack(Path(scratch))
        found = list(pool.map(compare, stacks, stacks.values()))
    if not gpu:
        print("torch sees no GPU here, so nothing was compared.")
    return int(any(found))


if __name__ == "__main__":
    sys.exit(main())
