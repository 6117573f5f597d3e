"""Loads a checkpoint that says that its tensors were on GPU 99."""

from unittest import mock

import torch
from accelerate import load_checkpoint_in_model
from torch import nn

from hfpatch.bugs.accelerate._probe_checkpoints import saved

EXPECTED = {"same_weight": True}


def probe() -> object:
    layer, loaded = nn.Linear(2, 2), nn.Linear(2, 2)
    with mock.patch.object(torch.serialization, "location_tag", return_value="cuda:99"):
        checkpoint = saved(layer)
    load_checkpoint_in_model(loaded, checkpoint, {"": "cpu"})
    return {"same_weight": torch.equal(loaded.weight, layer.weight)}
