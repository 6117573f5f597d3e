import torch
from accelerate import Accelerator

EXPECTED = -1.0


def probe() -> float:
    weight = torch.nn.Parameter(torch.zeros(()))
    optimizer = Accelerator().prepare(torch.optim.SGD([weight], lr=1))
    for mode in ("eval", "train"):
        if hasattr(optimizer, mode):  # as Trainer asks
            getattr(optimizer, mode)()
    weight.backward()
    optimizer.step()
    return weight.item()
