"""A module that has moved, and a property that has gone."""

from __future__ import annotations

import importlib.util

import accelerate

EXPECTED = {"module": True, "use_fp16": False}


def probe() -> dict[str, object]:
    name = "accelerate.memory_utils"
    moved = importlib.util.find_spec(name) and getattr(
        importlib.import_module(name), "find_executable_batch_size", None
    )
    return {
        "module": moved is importlib.import_module("accelerate.utils.memory").find_executable_batch_size,
        "use_fp16": getattr(accelerate.Accelerator(cpu=True), "use_fp16", "gone"),
    }
