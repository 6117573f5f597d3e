"""Prepares an optimizer, a scheduler and a data loader twice."""

import torch
from accelerate import Accelerator

EXPECTED = {"same_objects": [True, True, True], "optimizers": 1, "schedulers": 1}


def probe() -> object:
    accelerator = Accelerator()
    optimizer = torch.optim.SGD(torch.nn.Linear(1, 1).parameters(), lr=0.1)
    scheduler = torch.optim.lr_scheduler.StepLR(optimizer, 1)
    once = [*accelerator.prepare(optimizer, torch.utils.data.DataLoader(range(4)), scheduler)]
    if once[2] is scheduler:  # on torch 2, prepare() recognises no scheduler before accelerate 0.17
        once[2] = accelerator.prepare_scheduler(scheduler)
    twice = [*accelerator.prepare(*once[:2]), accelerator.prepare_scheduler(once[2])]
    return {
        "same_objects": [first is second for first, second in zip(once, twice)],
        "optimizers": len(accelerator._optimizers),
        "schedulers": len(accelerator._schedulers),
    }
