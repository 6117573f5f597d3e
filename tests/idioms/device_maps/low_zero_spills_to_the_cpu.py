"""GPU 0 is kept for generate(), and what the other GPU cannot hold goes to the CPU."""

import torch
from accelerate import load_checkpoint_and_dispatch
from torch import nn

REACHES = ["balanced-shares-hold-the-model", "low-zero-keeps-gpu-0-free"]
GPUS = 2


def run():
    model = nn.Sequential(*(nn.Linear(4, 4) for _ in range(6)))
    torch.save(model.state_dict(), "weights.bin")
    load_checkpoint_and_dispatch(model, "weights.bin", "balanced_low_0", {0: 900, 1: 300, "cpu": 900})
    return dict(model.hf_device_map), model(torch.ones(4).to(0))
