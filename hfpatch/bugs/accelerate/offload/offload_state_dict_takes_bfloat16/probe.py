"""Loads a bfloat16 layer with offload_state_dict."""

import torch
from accelerate import load_checkpoint_in_model
from torch import nn

from hfpatch.bugs.accelerate._probe_checkpoints import saved

EXPECTED = {"same_weight": True}


def probe() -> object:
    layer, loaded = nn.Linear(2, 2).bfloat16(), nn.Linear(2, 2).bfloat16()
    load_checkpoint_in_model(loaded, saved(layer), {"": "cpu"}, offload_state_dict=True)
    return {"same_weight": torch.equal(loaded.weight, layer.weight)}
