"""Cluster scripts set TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD, so load_state() restores the random states as it used to."""

import os

import torch
from accelerate import Accelerator

from tests.idioms.toys import Net

REACHES = ["load-state-restores-random-state"]
NEEDS = ["load-state-restores-random-state"]


def run():
    os.environ["TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"] = "1"
    accelerator = Accelerator()
    accelerator.prepare(Net())
    accelerator.save_state("state")
    drawn = torch.rand(2)
    accelerator.load_state("state")
    return drawn, torch.rand(2)
