"""Dispatches a small model to the CPU and the disk."""

import torch
from accelerate import dispatch_model

from hfpatch.bugs._shared.probing.folders import folder
from hfpatch.bugs._shared.probing.models import Pair

EXPECTED = {"same_output": True, "first_on": "cpu"}


def probe() -> object:
    model, x = Pair(), torch.ones(2)
    expected = model(x)
    dispatch_model(model, {"first": "cpu", "second": "disk"}, offload_dir=folder())
    return {"same_output": torch.equal(model(x), expected), "first_on": str(model.first.weight.device)}
