"""Reduces a vector in one process."""

import torch
from accelerate import Accelerator

EXPECTED = {"sum": [1.0, 3.0], "mean": [1.0, 3.0]}


def probe() -> object:
    accelerator = Accelerator()
    return {how: accelerator.reduce(torch.tensor([1.0, 3.0]), how).tolist() for how in EXPECTED}
