"""What to type after a verdict."""

from __future__ import annotations

import re
import shlex
from typing import NamedTuple, Sequence

from hfpatch.cli.check.verdict import INSTALLABLE, OTHER_PYTHON, TOO_OLD, Obstacle

SCRIPT = "YOUR_SCRIPT.py"
_OLDER_TORCH = re.compile(r"torch\w*<")  # --use leaves those as they are


class Way(NamedTuple):
    purpose: str  # if it is not the first
    commands: list[str]


def run_command(opt_ins: Sequence[str], written_for: str, script: str = SCRIPT) -> str:
    variables = {"HFPATCH_WRITTEN_FOR": written_for, "HFPATCH_ENABLE": ",".join(dict.fromkeys(opt_ins))}
    settings = [f"{name}={shlex.quote(value)}" for name, value in variables.items() if value]
    return " ".join([*settings, f"hfpatch run -- {_start(script)}"])


def ways(
    obstacles: Sequence[Obstacle], arguments: Sequence[str], use: Sequence[str], written_for: str, script: str
) -> list[Way]:
    """`arguments` are those of `check`, and `use` is what to give `--use`, if old releases would help."""
    left = [each for each in obstacles if not each.patched]
    opt_ins = [each.enable for each in obstacles if each.enable]
    run = run_command(opt_ins, written_for, script)
    found = []
    if left and not any(each.certain for each in left) and any(each.floats for each in left):
        found.append(Way("", [f"hfpatch check --resolve {shlex.join(arguments)}"]))
    missing = dict.fromkeys(
        pin for each in left for pin in each.pins if each.id in INSTALLABLE or _OLDER_TORCH.match(pin)
    )
    install = [f"pip install {shlex.join(missing)}"] * bool(missing)
    later = list(dict.fromkeys(pin for each in left if each.id == TOO_OLD for pin in each.pins))
    if use:
        on_old = f"hfpatch run --use {' --use '.join(map(shlex.quote, [*use, *later]))} -- {_start(script)}"
        found.append(Way("on the releases of its own time", [*install, on_old]))
        if later:  # a lock would keep the pin that is too old
            return found
    needs_python = any(each.id == OTHER_PYTHON for each in left)
    if needs_python or any(each.certain and each.id not in INSTALLABLE for each in left):
        arguments = [it for it in arguments if not (needs_python and it.startswith("--python="))]  # lock finds one
        lock = f"hfpatch lock {shlex.join(arguments)} -o locked.txt"
        return [*found, Way("for a new environment", [lock, "pip install -r locked.txt", run_command([], "", script)])]
    return [*found, Way("if newer code must share the process" if use else "to try it", [*install * (not use), run])]


def _start(script: str) -> str:
    if script.endswith(".ipynb"):
        return f"jupyter notebook {shlex.quote(script)}"
    return f"python {shlex.quote('./' * script.startswith('-') + script)}"
