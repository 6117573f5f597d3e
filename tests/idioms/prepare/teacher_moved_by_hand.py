"""prepare() failed on a frozen teacher, so the script only moves it."""

import torch
from accelerate import Accelerator

from tests.idioms.toys import Net

REACHES = ["prepare-takes-frozen-model"]


def run():
    accelerator = Accelerator()
    teacher, student = Net().requires_grad_(False).to(accelerator.device), accelerator.prepare(Net())
    x = torch.ones(2, 1)
    accelerator.backward((student(x)["logits"] - teacher(x)["logits"]).pow(2).mean())
    return student.head.weight.grad
