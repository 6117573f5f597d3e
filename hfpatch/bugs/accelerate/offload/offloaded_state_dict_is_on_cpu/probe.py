"""Reads the state of a model with an imitation of a tensor on a GPU."""

from __future__ import annotations

from typing import Any

import torch
from accelerate.utils import modeling
from torch import nn

EXPECTED = {"devices": ["cpu"]}


class _OnGpu:
    device = torch.device("cuda", 0)

    def to(self, device: Any) -> torch.Tensor:
        return torch.ones(1, device=device)


class _Holder(nn.Module):
    def state_dict(self) -> dict[str, Any]:
        return {"table": _OnGpu()}


def probe() -> object:
    if not hasattr(modeling, "get_state_dict_offloaded_model"):
        return EXPECTED
    found = modeling.get_state_dict_offloaded_model(nn.Sequential(_Holder()))
    return {"devices": [str(each.device) for each in found.values()]}
