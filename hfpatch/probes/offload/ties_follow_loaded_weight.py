"""Loads an empty tied pair from a checkpoint that has only the embedding."""

from __future__ import annotations

import torch
from accelerate import load_checkpoint_in_model

from hfpatch.probes.offload._support import checkpoint_of, tied_pair

EXPECTED = {"transformer": "cpu", "lm_head": "cpu"}


def probe() -> object:
    model = tied_pair().to("meta")
    model.lm_head.weight = model.transformer.weight
    load_checkpoint_in_model(model, checkpoint_of({"transformer.weight": torch.ones(4, 2)}), {"": "cpu"})
    return {name: module.weight.device.type for name, module in model.items()}
