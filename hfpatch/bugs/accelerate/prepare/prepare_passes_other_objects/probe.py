"""Hands prepare() objects that it has nothing to do for."""

import torch
from accelerate import Accelerator

EXPECTED = [None, 3, [1], {"a": 1}]


def probe() -> object:
    return list(Accelerator().prepare(torch.nn.Linear(1, 1), None, 3, [1], {"a": 1})[1:])
