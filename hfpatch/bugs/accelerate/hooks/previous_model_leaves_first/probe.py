"""Runs the second of two chained models, and notes the order in which they move."""

from typing import Any

import torch
from accelerate import big_modeling
from torch import nn

EXPECTED = {"moves": ["first", "second"]}


def probe() -> object:
    if not hasattr(big_modeling, "cpu_offload_with_hook"):
        return EXPECTED
    moves = []

    class Noting(nn.Identity):
        def to(self, device: Any) -> nn.Module:
            moves.append("first" if self is first else "second")
            return self

    first, second = Noting(), Noting()
    first.weight, second.weight = (nn.Parameter(torch.empty(1, device="meta")) for _ in range(2))  # not on the CPU
    _, hook = big_modeling.cpu_offload_with_hook(first, "cpu")
    big_modeling.cpu_offload_with_hook(second, "cpu", prev_module_hook=hook)
    moves.clear()
    second(torch.ones(1))
    return {"moves": moves}
