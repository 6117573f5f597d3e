"""To avoid a wrapper around a wrapper, a second phase prepares `optimizer.optimizer` and a new loader."""

import torch
from accelerate import Accelerator

from tests.idioms.toys import Net, adamw, loader, train_on

REACHES = ["prepare-wraps-once"]


def run():
    accelerator, net = Accelerator(), Net()
    model, optimizer = accelerator.prepare(net, adamw(net))
    rates = []
    for batch_size in (2, 4):
        inner = optimizer.optimizer
        schedule = torch.optim.lr_scheduler.ExponentialLR(inner, 0.9)
        optimizer, schedule, batches = accelerator.prepare(inner, schedule, loader(8, batch_size))
        for batch in batches:
            train_on(batch, accelerator, model, optimizer)
            schedule.step()
            rates.append(schedule.get_last_lr())
    return model, rates
