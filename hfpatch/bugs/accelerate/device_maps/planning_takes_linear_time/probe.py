"""Counts the calls that it takes to plan 128 blocks, and twice as many."""

import copy
import sys
from typing import Any

from accelerate import infer_auto_device_map
from torch import nn

EXPECTED = {"about_twice_the_work": True}


def _calls_to_plan(blocks: int) -> int:
    layer = nn.Linear(1, 1, bias=False)
    model = nn.Sequential(*(nn.Sequential(copy.deepcopy(layer)) for _ in range(blocks)))
    count = 0

    def note(*event: Any) -> None:
        nonlocal count
        count += 1

    sys.setprofile(note)
    try:
        infer_auto_device_map(model, {"cpu": 2 * blocks})
    finally:
        sys.setprofile(None)
    return count


def probe() -> object:
    _calls_to_plan(2)  # whatever is imported at the first call
    return {"about_twice_the_work": _calls_to_plan(256) < 2.2 * _calls_to_plan(128)}
