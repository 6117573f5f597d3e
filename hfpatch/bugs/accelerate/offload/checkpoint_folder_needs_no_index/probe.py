"""Loads from a folder that holds one weights file, in each format that the release reads."""

import os

import torch
from accelerate import load_checkpoint_in_model
from accelerate.utils import modeling
from torch import nn

from hfpatch.bugs.accelerate._probe_checkpoints import saved

EXPECTED = {"same_weights": True}


def probe() -> object:
    same = True
    for name in ("pytorch_model.bin", *(["model.safetensors"] if hasattr(modeling, "load_state_dict") else [])):
        layer, loaded = nn.Linear(2, 2), nn.Linear(2, 2)
        load_checkpoint_in_model(loaded, os.path.dirname(saved(layer, name)), {"": "cpu"})
        same &= torch.equal(loaded.weight, layer.weight)
    return {"same_weights": same}
