"""Small models and checkpoints."""

import os
from typing import Any, Mapping

import torch
from torch import nn

from hfpatch.bugs._shared.probing.folders import folder


def checkpoint_of(tensors: Mapping[str, Any]) -> str:
    path = os.path.join(folder(), "weights.bin")
    torch.save(tensors, path)
    return path


def tied_pair() -> nn.Module:
    """The head comes second in the model, and first in the alphabet."""
    model = nn.ModuleDict({"transformer": nn.Embedding(4, 2), "lm_head": nn.Linear(2, 4, bias=False)})
    model.lm_head.weight = model.transformer.weight
    return model
