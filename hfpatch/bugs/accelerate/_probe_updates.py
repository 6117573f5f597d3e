"""Shared by the probes of accumulation."""

from __future__ import annotations

from typing import Callable, Iterable

import torch
from accelerate import Accelerator


def updates_in(
    accelerator: Accelerator, batches: Iterable[object], after: Callable[[int], object] = lambda number: None
) -> list[int]:
    """The numbers of the batches, from 1, on which the optimizer would step."""
    model, updates = torch.nn.Identity(), []
    for number, _ in enumerate(batches, 1):
        with accelerator.accumulate(model):
            updates += [number] if accelerator.sync_gradients else []
        after(number)
    return updates
