"""Loads a model with tied weights, without a device map."""

import torch
from accelerate import load_checkpoint_in_model

from hfpatch.bugs.accelerate.offload._probing import checkpoint_of, tied_pair

EXPECTED = {"loaded": True}


def probe() -> object:
    saved, model = tied_pair(), tied_pair()
    load_checkpoint_in_model(model, checkpoint_of(saved.state_dict()))
    return {"loaded": torch.equal(model.lm_head.weight, saved.lm_head.weight)}
