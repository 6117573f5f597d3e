"""The documented recipe for distributed inference: split with padding, gather, and cut to the number of prompts."""

import torch
from accelerate import Accelerator

from tests.idioms.harness.calls import counted

REACHES = ["split-between-processes-is-exact"]
NEEDS = ["accelerate >=0.20.0"]
RANKS = 2


class Prompts(list):
    @counted
    def __len__(self):
        return super().__len__()


def run():
    accelerator, prompts = Accelerator(cpu=True), Prompts(range(5))
    with accelerator.split_between_processes(prompts, apply_padding=True) as mine:
        return accelerator.gather(torch.tensor(mine))[:5]
