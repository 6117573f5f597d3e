"""Asks for the ties of a layer that is used twice, and of a parameter with two names."""

import torch
from accelerate.utils import find_tied_parameters

EXPECTED = [["0.weight", "1.weight"], ["a", "b"]]


def probe() -> object:
    model = torch.nn.Sequential(*[torch.nn.Linear(1, 1, bias=False)] * 2)
    model.a = model.b = torch.nn.Parameter(torch.ones(1))
    found = find_tied_parameters(model)
    return sorted(map(sorted, found.items() if isinstance(found, dict) else found))
