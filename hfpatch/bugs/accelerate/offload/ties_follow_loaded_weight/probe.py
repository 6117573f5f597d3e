"""Loads an empty tied pair from a checkpoint that has only the embedding."""

import torch
from accelerate import load_checkpoint_and_dispatch

from hfpatch.bugs.accelerate.offload._probing import checkpoint_of, tied_pair

EXPECTED = [2.0] * 4


def probe() -> object:
    model = tied_pair().to("meta")
    model.lm_head.weight = model.transformer.weight
    checkpoint = checkpoint_of({"transformer.weight": torch.ones(4, 2)})
    # To accelerate these are two devices, so it gives each layer a hook.
    load_checkpoint_and_dispatch(model, checkpoint, {"transformer": "cpu", "lm_head": torch.device("cpu")})
    return model.lm_head(torch.ones(2)).tolist()
