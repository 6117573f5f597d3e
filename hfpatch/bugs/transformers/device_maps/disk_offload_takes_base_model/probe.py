"""Loads the base model from a language model's checkpoint, with one block on the disk."""

import os

import accelerate
import torch
from packaging.version import Version
from transformers import GPT2Model

from hfpatch.bugs.transformers.device_maps._probing import BASE_WITH_DISK, IDS, placed, saved_gpt2

EXPECTED = {"same_output": True}


def probe() -> object:
    if Version(accelerate.__version__) < Version("0.15"):  # it cannot offload from safetensors at all
        return EXPECTED
    os.environ["SAFETENSORS_FAST_GPU"] = "1"  # or accelerate 0.20 fails in a log message
    model, path = saved_gpt2(safe_serialization=True)
    return {"same_output": torch.allclose(placed(GPT2Model, path, BASE_WITH_DISK)(IDS)[0], model.transformer(IDS)[0])}
