"""Prepares a frozen layer in a process that takes itself for one rank on several GPUs."""

from __future__ import annotations

from typing import Any

import accelerate
import accelerate.state
from accelerate import Accelerator, DistributedType
from torch import nn

EXPECTED = {"is_unwrapped": True}


def probe() -> object:
    accelerator, layer = Accelerator(), nn.Linear(2, 2).requires_grad_(False)
    for name in ("PartialState", "AcceleratorState"):
        shared: dict[str, Any] = getattr(getattr(accelerate.state, name, None), "_shared_state", {})
        shared["distributed_type"] = DistributedType.MULTI_GPU
    return {"is_unwrapped": accelerator.prepare(layer) is layer}
