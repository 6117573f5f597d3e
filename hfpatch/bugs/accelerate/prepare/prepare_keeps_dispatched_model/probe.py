"""Prepares a wrapper around a model that is half on the disk, and runs it."""

import torch
from accelerate import Accelerator

from hfpatch.bugs._shared.probing.models import WithHead, half_on_disk

EXPECTED = {"same_output": True}


def probe() -> object:
    model, x = WithHead(half_on_disk()), torch.ones(1, 2)
    before = model(x)
    return {"same_output": torch.equal(Accelerator().prepare(model)(x), before)}
