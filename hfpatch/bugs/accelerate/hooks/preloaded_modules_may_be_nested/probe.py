"""Offloads a block with a layer inside that reads its child's weight without calling the child."""

import torch
from accelerate import dispatch_model
from torch import nn

from hfpatch.bugs._shared.probing.folders import folder

EXPECTED = {"same_output": True}


class Lookup(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.table = nn.Embedding(1, 2)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x + self.table.weight


def probe() -> object:
    model, x = nn.Sequential(nn.Linear(2, 2), nn.Sequential(Lookup())), torch.ones(2)
    expected = model(x)
    dispatch_model(model, {"0": "cpu", "1": "disk"}, "cpu", offload_dir=folder(), preload_module_classes=["Lookup"])
    return {"same_output": torch.equal(model(x), expected)}
