"""Offloads a layer and a tied one inside it, and compares the weights that the two hold while they run."""

import torch
from accelerate import dispatch_model
from torch import nn

EXPECTED = {"shared": True}


class _Inner(nn.Module):
    def forward(self, weight: nn.Parameter) -> bool:
        return self.weight is weight


class _Outer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.inner = _Inner()
        self.weight = self.inner.weight = nn.Parameter(torch.ones(2))

    def forward(self) -> bool:
        return self.inner(self.weight)


def probe() -> object:
    model, gpu = (
        nn.Sequential(nn.Linear(2, 2), _Outer()),
        torch.device("cpu"),
    )  # to accelerate, only the word is the CPU
    dispatch_model(model, {"0": gpu, "1": "cpu"})
    return {"shared": model[1]()}
