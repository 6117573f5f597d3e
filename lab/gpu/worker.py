"""Runs the cases inside one stack, each in a fork, without and with hfpatch: worker.py RESULTS [CASE...]"""

from __future__ import annotations

import functools
import gc
import importlib
import json
import os
import pkgutil
import sys
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Callable

# The machine's own versions of these may not fit the old libraries, and no case needs them.
_HIDDEN = "peft datasets deepspeed bitsandbytes apex transformer_engine tensorflow jax torchvision timm"


def _outcome(case: Callable[[], Any], patched: bool) -> Any:
    if patched:
        importlib.import_module("hfpatch").activate()
    try:
        return {"value": case()}
    except Exception as error:
        return {"error": f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"}


def main(results: str, *names: str) -> None:
    sys.modules.update(dict.fromkeys(_HIDDEN.split()))  # type: ignore[arg-type]
    if not PathFinder.find_spec("tokenizers", os.environ["PYTHONPATH"].split(os.pathsep)):  # not among the wheels
        sys.modules["tokenizers"] = None  # type: ignore[assignment]
    importlib.import_module("setuptools")
    # Trainer's collators import this name even where tokenizers is absent.
    vars(importlib.import_module("transformers.models.bert"))["BertTokenizerFast"] = type("Absent", (), {})
    modules = ["transformers.trainer", *(f"transformers.models.{each}" for each in ("gpt2", "bert"))]
    modules += ["torch._dynamo"] if find_spec("torch._dynamo") else []  # or each fork would take seconds for it
    for name in modules:
        importlib.import_module(name)
    probes, forks = importlib.import_module("tests.gpu_probes"), importlib.import_module("tests.stack.forks")
    cases = importlib.import_module("tests.placement.scenarios").cases()
    for module in pkgutil.iter_modules(probes.__path__):
        cases[module.name] = lambda name=module.name: importlib.import_module(f"{probes.__name__}.{name}").probe()

    gc.freeze()  # or each collection in a fork would copy all of the libraries' memory
    found = {}
    for name in names or cases:
        found[name] = [forks.in_fork(functools.partial(_outcome, cases[name], False))]
        if "invalid device ordinal" not in found[name][0].get("error", ""):
            found[name].append(forks.in_fork(functools.partial(_outcome, cases[name], True)))
        if any("invalid device ordinal" in each.get("error", "") for each in found[name]):
            found[name] = []  # it needs a second GPU
    Path(results).write_text(json.dumps(found))


if __name__ == "__main__":
    main(*sys.argv[1:])
