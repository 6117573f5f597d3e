"""Prepares a prepared scheduler after free_memory(), and looks for it in a checkpoint."""

import os

import torch
from accelerate import Accelerator

from hfpatch.bugs._shared.probing.folders import folder

EXPECTED = {"scheduler_saved": True}


def probe() -> object:
    accelerator, checkpoint = Accelerator(), folder()
    optimizer = torch.optim.SGD(torch.nn.Linear(1, 1).parameters(), lr=0.1)
    prepared = accelerator.prepare(optimizer, torch.optim.lr_scheduler.StepLR(optimizer, 1))
    accelerator.free_memory()
    accelerator.prepare(*prepared)
    accelerator.save_state(checkpoint)
    return {"scheduler_saved": "scheduler.bin" in os.listdir(checkpoint)}
