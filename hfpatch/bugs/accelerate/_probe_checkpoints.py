"""Checkpoints for the probes."""

import os

import torch
from torch import nn

from hfpatch.bugs._shared.probing.folders import folder


def saved(model: nn.Module, name: str = "weights.bin") -> str:
    """The path of a file with its weights, alone in a new folder. The name decides the format."""
    path = os.path.join(folder(), name)
    if name.endswith(".safetensors"):
        from safetensors.torch import save_file

        save_file(model.state_dict(), path, {"format": "pt"})
    else:
        torch.save(model.state_dict(), path)
    return path
