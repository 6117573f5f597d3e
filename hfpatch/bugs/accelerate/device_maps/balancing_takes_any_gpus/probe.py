"""Balances a small model over GPUs 0 and 2, over none, and over one."""

from __future__ import annotations

from typing import Any

from accelerate.utils import modeling

from hfpatch.bugs.accelerate.device_maps._probing import as_if_with_gpus, three_layers

EXPECTED = {"low_zero": [0, 300], "gap": [215, 300], "no_gpu": [0, 100], "one_gpu": [300]}


def probe() -> object:
    def shares(budgets: dict[Any, int], low_zero: bool = False) -> list[int]:
        with as_if_with_gpus():
            return list(modeling.get_balanced_memory(model, budgets, low_zero=low_zero).values())

    model = three_layers()
    return {
        "low_zero": shares({0: 300, 2: 300}, low_zero=True),
        "gap": shares({0: 300, 2: 300}),
        "no_gpu": shares({0: 0, "cpu": 100}),
        "one_gpu": shares({0: 300}, low_zero=True),
    }
