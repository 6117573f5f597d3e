"""The other workaround: step the scheduler only `if accelerator.sync_gradients`."""

import torch
from accelerate import Accelerator

from tests.idioms.toys import Net, adamw, loader, train_on

REACHES = ["scheduler-waits-for-accumulation"]


def run():
    accelerator, net = Accelerator(gradient_accumulation_steps=2), Net()
    optimizer = adamw(net)
    schedule = torch.optim.lr_scheduler.StepLR(optimizer, 1, 0.5)
    model, optimizer, schedule, batches = accelerator.prepare(net, optimizer, schedule, loader(12))
    for batch in batches:
        if train_on(batch, accelerator, model, optimizer):
            schedule.step()
    return schedule.get_last_lr(), model
