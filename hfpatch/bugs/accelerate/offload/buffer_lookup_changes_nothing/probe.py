"""Hooks a block whose buffer has the name of its child's non-persistent one, and lists what would be saved."""

import torch
from accelerate.hooks import AlignDevicesHook, add_hook_to_module

EXPECTED = ["mask"]


def probe() -> object:
    block = torch.nn.Sequential(torch.nn.Identity())
    block.register_buffer("mask", torch.ones(1))
    block[0].register_buffer("mask", torch.ones(1), persistent=False)
    add_hook_to_module(block, AlignDevicesHook(offload=True, offload_buffers=True, place_submodules=True))
    return list(block.state_dict())
