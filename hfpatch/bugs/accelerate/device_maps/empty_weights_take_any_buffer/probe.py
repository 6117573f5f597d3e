"""Registers a non-persistent buffer in an empty module."""

import torch
from accelerate import init_empty_weights
from torch import nn

EXPECTED = {"is_empty": True, "saved": []}


def probe() -> object:
    module = nn.Module()
    with init_empty_weights(include_buffers=True):
        module.register_buffer("cache", torch.ones(2), persistent=False)
    return {"is_empty": module.cache.is_meta, "saved": list(module.state_dict())}
