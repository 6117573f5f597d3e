"""Scripts written for several GPUs reduce a scalar loss and a token count, and are then run on one."""

import torch
from accelerate import Accelerator

REACHES = ["reduce-keeps-shape", "reduce-spans-ranks"]


def run():
    accelerator = Accelerator()
    return accelerator.reduce(torch.tensor(1.5), "mean"), accelerator.reduce(torch.tensor(12), "sum")
