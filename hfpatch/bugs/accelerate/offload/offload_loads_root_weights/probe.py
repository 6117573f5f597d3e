"""Offloads a model with a parameter of its own, and looks at that parameter during a call."""

import torch
from accelerate import cpu_offload
from torch import nn

EXPECTED = {"scale_on": "cpu"}


class _Scaled(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.scale = nn.Parameter(torch.ones(2))

    def forward(self) -> str:
        return str(self.scale.device)


def probe() -> object:
    return {"scale_on": cpu_offload(_Scaled(), "cpu")()}
