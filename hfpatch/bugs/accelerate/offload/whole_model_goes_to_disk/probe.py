"""Loads a small model onto the disk alone, and runs it."""

import torch
from accelerate import load_checkpoint_and_dispatch
from accelerate.utils import modeling

from hfpatch.bugs._shared.probing.folders import folder
from hfpatch.bugs._shared.probing.models import Pair
from hfpatch.bugs.accelerate._probe_checkpoints import saved

EXPECTED = {"same_output": True}


def probe() -> object:
    model, loaded, x = Pair(), Pair(), torch.ones(2)
    checkpoint = saved(model, "model.safetensors" if hasattr(modeling, "load_state_dict") else "model.bin")
    load_checkpoint_and_dispatch(loaded, checkpoint, {"": "disk"}, offload_folder=folder())
    return {"same_output": torch.equal(loaded(x), model(x))}
