"""python -m tests.old_code.programs START RESULTS MODULE.FUNCTION...: each in a fork and an empty folder."""

import importlib
import json
import os
import sys
import tempfile
import traceback
from collections.abc import Mapping
from pathlib import Path

import torch
import transformers.trainer  # noqa: F401

from tests.old_code.programs import start as starting
from tests.stack.forks import in_fork


def plain(value):
    if isinstance(value, torch.Tensor):
        return value.tolist()
    if isinstance(value, Mapping):
        return {name: plain(each) for name, each in value.items()}
    return [plain(each) for each in value] if isinstance(value, (list, tuple)) else value


def run(name, start):
    module, function = name.split(".")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        try:
            return {"value": plain(getattr(importlib.import_module(f"{__package__}.{module}"), function)(start))}
        except Exception:
            return {"error": traceback.format_exc()}


if __name__ == "__main__":
    start, results, *names = sys.argv[1:]
    if not Path(start, "llama").exists():
        in_fork(lambda: starting.write(start))
    found = {name: in_fork(lambda name=name: run(name, Path(start))) for name in names}
    Path(results).write_text(json.dumps(found))
