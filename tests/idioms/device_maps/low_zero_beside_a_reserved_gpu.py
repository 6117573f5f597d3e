"""GPU 1 is kept for another job. The model has always landed on GPU 0, so the script multiplies its weights there."""

import torch
from accelerate import load_checkpoint_and_dispatch
from torch import nn

REACHES = ["low-zero-keeps-gpu-0-free"]
MAY_HEAR = ["low-zero-keeps-gpu-0-free"]
NEEDS = ["low-zero-keeps-gpu-0-free"]
GPUS = 3


def run():
    model = nn.Sequential(*(nn.Linear(4, 4) for _ in range(6)))
    torch.save(model.state_dict(), "weights.bin")
    load_checkpoint_and_dispatch(model, "weights.bin", "balanced_low_0", {0: 900, 1: 0, 2: 900})
    return model[0].weight @ torch.ones(4).to(0)
