"""Loads four layers, of which two are tied, and puts all but the first on the disk."""

import torch
from accelerate import dispatch_model, load_checkpoint_in_model
from torch import nn

from hfpatch.bugs._shared.probing.folders import folder
from hfpatch.bugs.accelerate._probe_checkpoints import saved

EXPECTED = {"same_output": True}


def _build() -> nn.Module:
    model = nn.Sequential(*(nn.Linear(2, 2, bias=False) for _ in range(4)))
    model[3].weight = model[1].weight
    return model


def probe() -> object:
    model, loaded, x = _build(), _build(), torch.ones(2)
    device_map = {"0": "cpu", "1": "disk", "2": "disk", "3": "disk"}
    offloaded = folder()
    load_checkpoint_in_model(loaded, saved(model), device_map, offloaded)
    loaded[3].weight = loaded[1].weight  # as from_pretrained() does
    dispatch_model(loaded, device_map, "cpu", offload_dir=offloaded)
    return {"same_output": torch.equal(loaded(x), model(x))}
