"""Loads a weight that has one row too many."""

import torch
from accelerate import load_checkpoint_in_model

from hfpatch.bugs.accelerate.offload._probing import checkpoint_of

EXPECTED = "refused"


def probe() -> object:
    try:
        load_checkpoint_in_model(torch.nn.Linear(2, 2), checkpoint_of({"weight": torch.ones(3, 2)}), {"": "cpu"})
    except ValueError as error:
        if "Trying to set a tensor of shape" not in str(error):
            raise
        return "refused"
    return "accepted"
