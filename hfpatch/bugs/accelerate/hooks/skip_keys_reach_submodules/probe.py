"""Dispatches a block whose inner layer writes into a dict that skip_keys names."""

from __future__ import annotations

import inspect

import torch
from accelerate import dispatch_model
from torch import nn

from hfpatch.bugs._shared.probing.folders import folder

EXPECTED = {"cache": {"written": True}}


class _Writing(nn.Linear):
    def forward(self, x: torch.Tensor, cache: dict[str, bool]) -> torch.Tensor:
        cache["written"] = True
        return x


def probe() -> object:
    model = nn.Sequential(nn.Sequential(_Writing(2, 2)), nn.Linear(2, 2))
    options = {"skip_keys": "cache"} if "skip_keys" in inspect.signature(dispatch_model).parameters else None
    cache: dict[str, bool] = {}
    if options is not None:
        dispatch_model(model, {"0": "cpu", "1": "disk"}, offload_dir=folder(), **options)
    model[0][0](torch.ones(2), cache=cache)
    return {"cache": cache}
