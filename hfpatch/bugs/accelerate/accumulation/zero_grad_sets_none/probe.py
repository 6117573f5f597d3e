"""Takes two steps with weight decay, and uses the weight only in the first."""

import torch
from accelerate import Accelerator

EXPECTED = {"weight": 0.5}


def probe() -> object:
    weight = torch.nn.Parameter(torch.ones(1))
    optimizer = Accelerator().prepare(torch.optim.SGD([weight], lr=0.5, weight_decay=1.0))
    weight.grad = torch.zeros(1)
    optimizer.step()
    optimizer.zero_grad()
    optimizer.step()
    return {"weight": weight.item()}
