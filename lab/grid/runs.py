"""Runs the job on a stack, and keeps the result until the job or one of that stack's patches changes."""

from __future__ import annotations

import hashlib
import json
from pathlib import Path
from typing import Any

from hfpatch.catalog import gate
from hfpatch.catalog.matrix import load_matrix
from hfpatch.cli.verify.worker import Job
from lab import sources
from lab.cache import ROOT
from lab.environments import venvs
from lab.environments.stacks import Stack
from lab.grid import job, named_model
from lab.sweep.probing import Prober


def versions_of(stack: Stack) -> dict[str, str]:
    installed = {**venvs.build(stack).versions, "torch": stack.torch}
    return {name: installed[name] for name in load_matrix().judged if name in installed}


def run(prober: Prober, stack: Stack, patched: bool, model: str = "") -> dict[str, Any]:
    matrix, versions = load_matrix(), versions_of(stack)
    needed = [each for each in matrix.patches if gate.affected(each, versions, matrix.oldest).state == "waiting"]
    code = [(each.kind, each.module, sources.digest(each, ("patch",))) for each in needed if patched]
    recipe = (
        stack.python,
        venvs.build(stack).versions,
        stack.torch,
        Path(job.__file__).read_text(),
        patched,
        code,
    )
    file = ROOT / "grid" / hashlib.sha1(repr(recipe).encode()).hexdigest()
    file = file.with_name(file.name + model.replace("/", "-"))
    if not file.exists():
        variables = {"LAB_MODEL": model, "HF_HUB_OFFLINE": "0"} if model else {}
        [outcome] = prober.run(
            stack, [Job("", (named_model if model else job).__name__, "torch")], patched, **variables
        )
        file.parent.mkdir(exist_ok=True)
        draft = file.with_suffix(f".{id(outcome)}")
        numbers = outcome.value or {"error": outcome.error}
        draft.write_text(json.dumps({"numbers": numbers, "fired": outcome.all_fired, "log": outcome.log}))
        draft.replace(file)
    return json.loads(file.read_text())
