"""Copies a prepared layer, and zeroes the copy's weight."""

import copy

import torch
from accelerate import Accelerator
from torch import nn

EXPECTED = {"original": 2, "copy": 0}


def probe() -> object:
    layer = Accelerator(mixed_precision="bf16", cpu=True).prepare(nn.Linear(2, 1, bias=False))
    nn.init.ones_(layer.weight)
    duplicate = copy.deepcopy(layer)
    nn.init.zeros_(duplicate.weight)
    return {"original": layer(torch.ones(2)).item(), "copy": duplicate(torch.ones(2)).item()}
