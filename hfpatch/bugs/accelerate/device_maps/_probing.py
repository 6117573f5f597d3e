"""A model with each kind of tensor that sizes and device maps get wrong."""

from __future__ import annotations

from contextlib import contextmanager
from typing import Any, Iterator
from unittest import mock

import torch
from torch import nn

WIDTH = 8


class Tied(nn.Module):
    """Ties its embedding to two heads, and layer 1 to layer 10, as from_pretrained does: later."""

    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Embedding(32, WIDTH)
        self.h = nn.ModuleList(nn.Linear(WIDTH, WIDTH, bias=False) for _ in range(11))
        self.head, self.other_head = nn.Linear(WIDTH, 32, bias=False), nn.Linear(WIDTH, 32, bias=False)

    def tie_weights(self) -> Tied:
        self.head.weight = self.other_head.weight = self.embedding.weight
        self.h[10].weight = self.h[1].weight
        return self


def bytes_of(model: nn.Module) -> int:
    tensors: list[torch.Tensor] = [*model.parameters(), *model.buffers()]
    return sum(tensor.numel() * tensor.element_size() for tensor in tensors)


def three_layers() -> nn.Module:
    """Of 64, 72 and 100 bytes."""
    return nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1d(4), nn.Linear(4, 5))


@contextmanager
def as_if_with_gpus() -> Iterator[None]:
    """Enough for get_balanced_memory() with a given budget. A later torch has no device 0 on a machine without one."""
    real = torch.device

    def device(name: Any) -> torch.device:
        return real("cuda", name) if isinstance(name, int) else real(name)

    with mock.patch.object(torch.cuda, "is_available", return_value=True), mock.patch.object(torch, "device", device):
        yield
