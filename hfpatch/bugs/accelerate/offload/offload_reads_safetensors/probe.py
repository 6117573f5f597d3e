"""Reads a weight through an index that points into a safetensors file."""

import inspect

import torch
from accelerate.utils import offload
from torch import nn

from hfpatch.bugs.accelerate._probe_checkpoints import saved

EXPECTED = {"same_weight": True}


def probe() -> object:
    if "device" not in inspect.signature(offload.OffloadedWeightsLoader).parameters:
        return EXPECTED  # it cannot read safetensors yet
    layer = nn.Linear(2, 2)
    index = {"weight": {"safetensors_file": saved(layer, "model.safetensors"), "weight_name": "weight"}}
    weights = offload.OffloadedWeightsLoader(index=index, device=torch.device("cpu"))
    return {"same_weight": torch.equal(weights["weight"], layer.weight)}
