"""Saves a transposed weight as safetensors, and loads it."""

from importlib.util import find_spec

import torch

from hfpatch.bugs.transformers.loading._probing import Config, Model, saved

EXPECTED = {"same": True}


def probe() -> object:
    model = Model(Config())
    model.linear.weight.data = model.linear.weight.data.t()
    path = saved(model, safe_serialization=find_spec("safetensors") is not None)
    return {"same": torch.equal(Model.from_pretrained(path).linear.weight, model.linear.weight)}
