"""Runs the examples on an old stack, without and with hfpatch, and on the release that fixed each bug."""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path

from hfpatch.catalog.matrix import load_matrix
from lab.cache import CHECKOUT, environment
from lab.environments import stacks, venvs

STACK = "mezo"
# Each example, and the patch whose fixed release it is compared with.
EXAMPLES = {
    "offloaded_head.py": "prepare-keeps-dispatched-model",
    "retry_after_oom.py": "free-memory-resets-step",
    "prepare_twice.py": None,  # fixed in a release that needs a newer Python
    "model_size.py": None,
}


def run(stack: stacks.Stack, example: str, arguments: list[str], patched: bool) -> str:
    """The last line that the example prints, or its error."""
    command: list[Path | str] = [venvs.build(stack).python, CHECKOUT / "examples" / example, *arguments]
    result = subprocess.run(command, capture_output=True, text=True, env=environment(HFPATCH=str(int(patched))))
    if result.returncode and patched:
        sys.exit(f"{example} failed with hfpatch too:\n" + "\n".join(result.stderr.splitlines()[-3:]))
    return (result.stderr if result.returncode else result.stdout).strip().splitlines()[-1]


def main(arguments: list[str]) -> int:
    if len(arguments) > 1 or any(each.startswith("-") for each in arguments):
        print("usage: python -m lab demo [MODEL], where MODEL names a causal language model", file=sys.stderr)
        return 2
    old = stacks.named()[STACK]
    entries = {entry.id: entry for entry in load_matrix().patches}
    venvs.build(old)
    print(f"\n{old}\n\n{'EXAMPLE':<20}{'RUN':<19}WHAT IT DID")
    for example, patch_id in EXAMPLES.items():
        runs = {"without hfpatch": (old, False), "with hfpatch": (old, True)}
        if patch_id is not None:
            fixed = str(entries[patch_id].affects[0]["accelerate"].fixed)
            pins = {**dict(old.pins), "accelerate": fixed}
            runs[f"accelerate {fixed}"] = old._replace(pins=tuple(pins.items())), False
        lines = {label: run(stack, example, arguments, patched) for label, (stack, patched) in runs.items()}
        for position, (label, line) in enumerate(lines.items()):
            print(f"{'' if position else example:<20}{label:<19}{line}", flush=True)
        before, after, *fixed_release = lines.values()
        if before == after or fixed_release not in ([], [after]):
            print(f"{example} did not show the fix.", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
