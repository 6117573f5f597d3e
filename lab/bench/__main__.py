"""Runs the benchmarks on the llava stack, and fails if a figure is over its limit."""

from __future__ import annotations

import json
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from hfpatch.catalog.matrix import load_matrix
from hfpatch.runtime import table
from lab.bench import cached_start
from lab.cache import CHECKOUT, environment
from lab.environments import stacks, venvs
from lab.models import downloaded

STACK = stacks.named()["llava"]
RUNS = 7
# The runs of lab/bench/opt_ins.py, on stacks that need them, and what each figure is counted for.
OPT_INS = {
    STACK.repinned("accelerate", "0.24.1"): {
        "accumulation-matches-large-batch": "a tiny step",
        "accumulation-matches-large-batch/gpt2": "a step of a small GPT-2",
        "accumulation-uses-every-batch": "an epoch, with the batches that it adds",
        "resume-takes-new-batch-size": "a resume and one step",
        "zero-grad-sets-none": "a tiny step",
        "shuffle-follows-seed": "preparing a loader and reading 8 batches",
        "keep-checkpoint-dtype": "loading a tensor",
        "low-zero-keeps-gpu-0-free": "its probe",
        "safetensors-only": "loading a file of one tensor",
    },
    STACK.repinned("accelerate", "0.27.2"): {"offloaded-state-dict-is-on-cpu": "its probe"},
    stacks.around("accelerate", "0.15.0"): {
        "reduce-keeps-shape": "a call",
        "planner-fills-gpus-first": "its probe",
        "dispatch-places-root-weights": "its probe",
        "set-tensor-checks-shape": "loading a tensor",
    },
}
_OLD_CODE = {"HFPATCH_WRITTEN_FOR": "transformers==4.31"}
_IN_LOOPS = {
    "tokenizer": "a short tokenizer call",
    "chat-template": "apply_chat_template",
    "generate": "a token of generate",
}
# Where lab/bench/calls.py runs.
CALLS = {
    "old": (STACK, {}),
    "old, WRITTEN_FOR": (STACK, _OLD_CODE),
    "newest": (stacks.named()["newest"], {}),
    "newest, WRITTEN_FOR": (stacks.named()["newest"], _OLD_CODE),
}
_ONLY_ADD_A_NAME = {"hub-keeps-cached-download"}  # so no run exists without them
# What each figure is, and its limit if it has one.
FIGURES: dict[str, tuple[str, float | None]] = {
    "import-instructions": ("import hfpatch alone, million instructions", 2),
    "import-instructions-3.11": ("the same on Python 3.11", 2),
    "import-modules": ("import hfpatch alone, other modules loaded", 0),
    "patching-first": ("patching, hfpatch imported first, % of importing Trainer", 1),
    "patching-last": ("patching, hfpatch imported last, % of importing Trainer", 1),
    "loading": ("loading distilgpt2 and its tokenizer, % more for the patches for files from newer releases", 2),
    "loading-security": ("the same, % more for the security patches", 2),
    "step-loop": ("a step of an Accelerator loop, % more instructions", 0.5),
    "step-trainer": ("a step of Trainer, % more instructions", 0.5),
    "short-epochs": ("the same with a new epoch every 8 steps", 0.5),
    "accumulating": ("the same with 4 accumulated batches", 0.5),
    **{
        f"{name} {where}": (f"{what} ({where}), % more instructions", 2)
        for where in CALLS
        for name, what in _IN_LOOPS.items()
    },
    "pickle": ("loading a pickle of 20,000 tensors, % more time", 10),
    # A leak of the smallest object, 16 bytes a round, would be four times this.
    "memory-steps": ("10,000 steps, bytes more", 4000),
    "memory-rounds": ("1,000 rounds of prepare and free_memory, bytes more", 4000),
    "sizes-plain": ("compute_module_sizes, 10,000 tensors, times unpatched", 1),
    "sizes-gpt2": ("the same for GPT-2 with tied weights", 1),
    "sizes-loaded": ("the same for GPT-2 with its weights", 1),
    "growth-plain": ("its time for each tensor, at 10,000 against 2,500", 1.5),
    "growth-gpt2": ("the same for GPT-2 with tied weights", 1.5),
    "plan-plain": ("infer_auto_device_map onto one device, times unpatched", None),
    "plan-gpt2": ("the same for GPT-2 with tied weights", None),
    **{
        name: (f"{name}, % more instructions for {unit}", None)
        for units in OPT_INS.values()
        for name, unit in units.items()
    },
    **cached_start.FIGURES,
    "status": ("hfpatch status, seconds", 0.5),
    "verify": ("hfpatch verify, seconds", 60),
}


def python(
    *arguments: str, through: tuple[str, ...] = (), stack: stacks.Stack = STACK, **variables: str
) -> subprocess.CompletedProcess[str]:
    command = [*through, str(venvs.build(stack).python), *arguments]
    result = subprocess.run(
        command, cwd=CHECKOUT, env=environment(PYTHONHASHSEED="0", **variables), capture_output=True, text=True
    )
    if result.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{result.stdout}{result.stderr}")
    return result


def import_instructions(executable: Path) -> float:
    def count(script: str) -> int:
        with tempfile.NamedTemporaryFile() as profile:
            command = [
                "valgrind",
                "--tool=callgrind",
                f"--callgrind-out-file={profile.name}",
                str(executable),
                "-c",
                script,
            ]
            report = subprocess.run(
                command, cwd=CHECKOUT, env=environment(PYTHONHASHSEED="0"), capture_output=True, check=True
            )
        return int(re.findall(rb"Collected : (\d+)", report.stderr)[0])

    count("import hfpatch")  # writes the bytecode
    return (count("import hfpatch") - count("pass")) / 1e6


def overheads(stack: stacks.Stack, *arguments: str, **variables: str) -> dict[str, float]:
    """In instructions, since the time of identical steps differs by more than the limit."""
    with tempfile.TemporaryDirectory() as folder:
        options = ("--instr-atstart=no", "--dump-before=getppid", f"--callgrind-out-file={folder}/%p")
        result = python("-m", *arguments, through=("valgrind", "--tool=callgrind", *options), stack=stack, **variables)
        labels, process = (
            json.loads(result.stdout.splitlines()[-1]),
            re.findall(r"^==(\d+)==", result.stderr)[0],
        )  # not a second rank
        parts = sorted(Path(folder).glob(f"{process}.*"), key=lambda part: int(part.suffix[1:]))
        if len(parts) != len(labels):
            sys.exit(f"callgrind wrote {len(parts)} counts for {len(labels)} segments")
        counts: Counter[str] = Counter()
        for label, part in zip(labels, parts):
            counts[label] += int(part.read_text().rpartition("totals:")[2])

    def cost(name: str, patched: bool) -> int:
        return counts[f"{name} {patched} long"] - counts[f"{name} {patched} short"]

    names = {label.split()[0] for label in labels if label}
    return {name: 100 * (cost(name, True) / cost(name, False) - 1) for name in names}


def patching_shares() -> dict[str, float]:
    shares = {}
    for order in ("first", "last"):
        runs = [json.loads(python("-m", "lab.bench.patching", order).stdout) for _ in range(RUNS)]
        shares[f"patching-{order}"] = statistics.median(run["share"] for run in runs)
        print(f"{order}: {runs[0]['applied']} of {runs[0]['patches']} patches are applied", file=sys.stderr)
    return shares


def seconds(*arguments: str) -> float:
    start = time.monotonic()
    python(*arguments)
    return time.monotonic() - start


def idle_import() -> dict[str, float]:
    loaded = "import sys; old = set(sys.modules); import hfpatch; print(*set(sys.modules) - old)"
    return {
        "import-instructions": import_instructions(venvs.build(STACK).python),
        "import-instructions-3.11": import_instructions(venvs.without_libraries("3.11", "highest")),
        "import-modules": sum(not name.startswith("hfpatch") for name in python("-c", loaded).stdout.split()),
    }


def commands() -> dict[str, float]:
    status = statistics.median(seconds("-m", "hfpatch", "status") for _ in range(RUNS))
    return {"status": status, "verify": seconds("-m", "hfpatch", "verify")}


def loading() -> dict[str, float]:
    def cost(*patches: str) -> float:
        result = python("-m", "lab.bench.loading", str(downloaded("distilbert/distilgpt2")), *patches)
        return json.loads(result.stdout)["loading"]

    ids = [each.id for each in load_matrix().patches if each.folder.endswith("/later_files")]
    return {"loading": cost(*ids), "loading-security": cost("security")}


def calls() -> dict[str, float]:
    folder, figures = str(downloaded("distilbert/distilgpt2")), {}
    for where, (stack, variables) in CALLS.items():
        found = overheads(stack, "lab.bench.calls", folder, **variables)
        print(where, found, file=sys.stderr)
        figures.update({f"{name} {where}": figure for name, figure in found.items()})
    return figures


def opt_ins() -> dict[str, float]:
    each_stack = (overheads(stack, "lab.bench.opt_ins", *names) for stack, names in OPT_INS.items())
    return {name: figure for figures in each_stack for name, figure in figures.items()}


PARTS: dict[str, Callable[[], dict[str, float]]] = {
    "import": idle_import,
    "commands": commands,
    "patching": patching_shares,
    "loading": loading,
    "sizes": lambda: json.loads(python("-m", "lab.bench.sizes").stdout),
    "memory": lambda: json.loads(python("-m", "lab.bench.training", "memory").stdout),
    "steps": lambda: overheads(STACK, "lab.bench.training", "steps"),
    "calls": calls,
    "pickle": lambda: json.loads(python("-m", "lab.bench.pickles").stdout),
    "cached-start": cached_start.shares,
    "opt-ins": opt_ins,
}


def report(figures: dict[str, float]) -> bool:
    """Whether one is over its limit."""
    measured = {name: row for name, row in FIGURES.items() if name in figures}
    over = {name for name, (_, limit) in measured.items() if limit is not None and figures[name] > limit}
    rows = [
        (what, f"{round(figures[name], 2):g}", "" if limit is None else limit, "OVER" if name in over else "")
        for name, (what, limit) in measured.items()
    ]
    print(f"\n{table.render(('what', 'found', 'at most', ''), rows)}", flush=True)
    return bool(over)


def main(parts: list[str]) -> int:
    if unknown := set(parts) - PARTS.keys():
        sys.exit(f"The benchmark has no part {', '.join(sorted(unknown))}. It has {', '.join(PARTS)}.")
    if not shutil.which("valgrind"):
        sys.exit("The benchmark counts instructions with valgrind, which is not on PATH.")
    opt_in_ids = {each.id for each in load_matrix().patches if each.kind == "opt-in"}
    if unmeasured := opt_in_ids - FIGURES.keys() - _ONLY_ADD_A_NAME:
        sys.exit(f"lab/bench/opt_ins.py has no run for {', '.join(sorted(unmeasured))}")
    python("-c", "import hfpatch, transformers.trainer")  # writes the bytecode
    print(STACK)
    return max(report(PARTS[name]()) for name in parts or PARTS)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
