"""Copies a hooked layer, changes the copy's weight, and runs both."""

import copy

import torch
from accelerate.hooks import AlignDevicesHook, add_hook_to_module

EXPECTED = {"original": 1.0, "copy": 5.0}


def probe() -> object:
    layer = add_hook_to_module(torch.nn.Linear(1, 1, bias=False), AlignDevicesHook("cpu"))
    twin = copy.deepcopy(layer)
    layer.weight.data.fill_(1)
    twin.weight.data.fill_(5)
    return {"original": layer(torch.ones(1)).item(), "copy": twin(torch.ones(1)).item()}
