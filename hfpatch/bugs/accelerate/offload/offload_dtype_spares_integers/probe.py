"""Loads an integer that float16 cannot hold, by way of the disk."""

import torch
from accelerate import load_checkpoint_in_model

from hfpatch.bugs.accelerate.offload._probing import checkpoint_of

EXPECTED = {"position": 2049}


def probe() -> object:
    model = torch.nn.Linear(1, 1)
    model.register_buffer("position", torch.tensor([2049]))
    checkpoint = checkpoint_of(model.state_dict())
    load_checkpoint_in_model(model, checkpoint, {"": "cpu"}, dtype=torch.float16, offload_state_dict=True)
    return {"position": model.position.item()}
