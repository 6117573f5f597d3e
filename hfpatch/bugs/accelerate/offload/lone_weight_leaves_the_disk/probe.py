"""Runs a model that adds a parameter of its own to its layer's output. Both are on the disk."""

import torch
from accelerate import dispatch_model
from accelerate.utils import offload_state_dict
from torch import nn

from hfpatch.bugs._shared.probing.folders import folder

EXPECTED = {"same output": True}


class Biased(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first, self.last, self.bias = nn.Linear(2, 2), nn.Linear(2, 2), nn.Parameter(torch.ones(2))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.last(self.first(x)) + self.bias


def probe() -> object:
    model, path, x = Biased(), folder(), torch.ones(2)
    expected = model(x)
    offload_state_dict(path, model.state_dict())
    model.bias = nn.Parameter(model.bias.to("meta"))  # as loading the checkpoint leaves it
    device_map = {"first": "cpu", "last": "disk", "bias": "disk"}
    dispatch_model(model, device_map, main_device="cpu", offload_dir=path)
    return {"same output": torch.allclose(model(x), expected)}
