"""Loads a checkpoint with the function's defaults."""

import torch
from accelerate import load_checkpoint_and_dispatch

from hfpatch.bugs._shared.probing.models import Pair
from hfpatch.bugs.accelerate._probe_checkpoints import saved

EXPECTED = {"same_output": True}


def probe() -> object:
    model, x = Pair(), torch.ones(2)
    return {"same_output": torch.equal(load_checkpoint_and_dispatch(Pair(), saved(model))(x), model(x))}
