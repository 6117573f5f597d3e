"""Gives up three batches into an accumulation cycle of four, frees the memory, and starts again."""

from __future__ import annotations

import torch
from accelerate import Accelerator

EXPECTED = {"step": 0, "updates_at": [4, 8, 12]}


def probe() -> object:
    accelerator = Accelerator(gradient_accumulation_steps=4)

    def updates_in(batches: int) -> list[int]:
        model, updates = accelerator.prepare(torch.nn.Linear(1, 1)), []
        for batch in range(1, batches + 1):
            with accelerator.accumulate(model):
                updates += [batch] if accelerator.sync_gradients else []
        return updates

    updates_in(3)
    accelerator.free_memory()
    return {"step": accelerator.step, "updates_at": updates_in(12)}
