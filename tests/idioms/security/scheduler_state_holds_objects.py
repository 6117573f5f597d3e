"""A warm-up wraps another scheduler, so scheduler.pt holds that object, its optimizer, and a numpy number."""

from pathlib import Path

import numpy
import torch
from transformers import Trainer

from tests.idioms.toys import Net, Rows, adamw, arguments, trained

REACHES = ["resume-runs-no-code"]
NEEDS = ["trainer", "transformers <4.51.0", "torch <2.6.0"]


class Floor:
    def __init__(self):
        self.rate = numpy.float64(0.001)


class WarmUp(torch.optim.lr_scheduler._LRScheduler):
    def __init__(self, optimizer):
        self.after, self.floor = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 8), Floor()
        super().__init__(optimizer)

    def get_lr(self):
        return [float(self.floor.rate + each * min(1, self.last_epoch / 3)) for each in self.after.base_lrs]


def trainer(folder):
    model = Net()
    optimizer = adamw(model)
    parts = (optimizer, WarmUp(optimizer))
    return Trainer(model, arguments(folder, save_steps=2), train_dataset=Rows(8), optimizers=parts)


def run():
    trainer("first").train()
    resumed = trained(trainer("second"), resume="first/checkpoint-2")
    for file in Path().rglob("scheduler.pt"):  # an object in a file cannot be compared
        file.unlink()
    return resumed
