"""Saves a model whose second block is on the disk, and loads it again."""

import torch
from accelerate import dispatch_model

from hfpatch.bugs._shared.probing.folders import folder
from hfpatch.bugs.transformers.device_maps._probing import IDS, WITH_DISK, saved_gpt2

EXPECTED = {"same_output": True}


def probe() -> object:
    (model, path), copy = saved_gpt2(), folder()
    offloaded = type(model).from_pretrained(path)
    dispatch_model(offloaded, WITH_DISK, main_device="cpu", offload_dir=folder()).save_pretrained(copy)
    return {"same_output": torch.allclose(type(model).from_pretrained(copy)(IDS).logits, model(IDS).logits)}
