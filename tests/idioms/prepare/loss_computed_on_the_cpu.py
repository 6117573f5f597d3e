"""A wrapper around a split model keeps its own tensors on the CPU, and brings the activations there itself."""

import torch
from accelerate import Accelerator
from torch import nn
from torch.nn import functional

from tests import gpus

REACHES = ["prepare-moves-unmapped-modules"]
NEEDS = ["prepare-moves-unmapped-modules"]
GPUS = 2


class Table(nn.Module):
    def __init__(self):
        super().__init__()
        self.rows = nn.Parameter(torch.randn(64, 64), requires_grad=False)

    def forward(self, ids):
        return functional.embedding(ids.cpu(), self.rows)


class Wrapper(nn.Module):
    def __init__(self):
        super().__init__()
        self.body, self.table = gpus.gpt2(gpus.SPLIT), Table()
        self.bias = nn.Parameter(torch.zeros(64))
        self.register_buffer("temperature", torch.tensor(2.0))
        self.register_buffer("class_weights", torch.linspace(1, 2, 64))

    def forward(self, ids):
        logits = self.body(ids).logits.to(1) / self.temperature
        logits = logits.cpu() + self.bias + self.table(ids)
        return functional.cross_entropy(logits[0], ids[0].cpu(), weight=self.class_weights)


def run():
    accelerator, model = Accelerator(), Wrapper()
    model, optimizer = accelerator.prepare(model, torch.optim.SGD(model.parameters(), lr=0.1))
    for _ in range(2):
        accelerator.backward(model(torch.arange(8, device=0)[None]))
        optimizer.step()
    return model
