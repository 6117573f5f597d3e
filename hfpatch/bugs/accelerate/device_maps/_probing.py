"""A model with each kind of tensor that sizes and device maps get wrong."""

from __future__ import annotations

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
