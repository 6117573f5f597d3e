"""Offloads a layer that ends by calling itself."""

import torch
from accelerate import cpu_offload
from torch import nn

EXPECTED = {"same_output": True}


class Twice(nn.Linear):
    def forward(self, x: torch.Tensor, again: bool = True) -> torch.Tensor:
        x = super().forward(x)
        return self(x, again=False) if again else x


def probe() -> object:
    model, x = nn.Sequential(Twice(2, 2)), torch.ones(2)
    expected = model(x)
    return {"same_output": torch.equal(cpu_offload(model, "cpu")(x), expected)}
