"""Loads a float32 layer as float16, with offload_state_dict."""

import torch
from accelerate import load_checkpoint_in_model
from torch import nn

from hfpatch.bugs.accelerate._probe_checkpoints import saved

EXPECTED = {"dtype": "torch.float16"}


def probe() -> object:
    layer = nn.Linear(2, 2)
    load_checkpoint_in_model(layer, saved(layer), {"": "cpu"}, dtype=torch.float16, offload_state_dict=True)
    return {"dtype": str(layer.weight.dtype)}
