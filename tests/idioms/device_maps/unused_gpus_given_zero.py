"""To keep off GPU 1, a script gives it a budget of 0, since leaving it out raised KeyError."""

import torch
from accelerate import load_checkpoint_and_dispatch
from torch import nn

REACHES = ["balancing-takes-any-gpus", "balanced-shares-hold-the-model", "planner-takes-any-budget"]
GPUS = 3


def run():
    model = nn.Sequential(*(nn.Linear(4, 4) for _ in range(6)))
    torch.save(model.state_dict(), "weights.bin")
    load_checkpoint_and_dispatch(model, "weights.bin", "auto", {0: 900, 1: 0, 2: 900, "cpu": 900})
    return model, model(torch.ones(4))
