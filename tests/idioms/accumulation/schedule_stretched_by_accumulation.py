"""diffusers' early scripts multiply the schedule by the accumulation steps, since it moves on with every batch."""

import torch
from accelerate import Accelerator

from tests.idioms.toys import Net, adamw, loader, train_on

REACHES = ["scheduler-waits-for-accumulation"]
MAY_HEAR = ["scheduler-waits-for-accumulation"]


def run():
    accelerator, net = Accelerator(gradient_accumulation_steps=2), Net()
    optimizer = adamw(net)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: 1 - step / (4 * 2))
    model, optimizer, schedule, batches = accelerator.prepare(net, optimizer, schedule, loader(16))
    rates = []
    for batch in batches:
        train_on(batch, accelerator, model, optimizer)
        schedule.step()
        rates.append(schedule.get_last_lr())
    return rates, model
