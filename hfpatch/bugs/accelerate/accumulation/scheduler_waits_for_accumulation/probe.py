"""Steps a prepared scheduler on each of eight batches, which make two updates."""

from __future__ import annotations

import torch
from accelerate import Accelerator

EXPECTED = {"scheduler_steps": 2}


def probe() -> object:
    accelerator, model = Accelerator(gradient_accumulation_steps=4), torch.nn.Linear(1, 1)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    plain = torch.optim.lr_scheduler.StepLR(optimizer, 1)
    optimizer, scheduler = accelerator.prepare(optimizer, plain)
    for _ in range(8):
        with accelerator.accumulate(model):
            optimizer.step()
            scheduler.step()
    return {"scheduler_steps": plain.last_epoch}
