"""Batched inference splits each chunk of prompts. The last has fewer than there are ranks, yet each expects one."""

import torch
from accelerate import PartialState

REACHES = ["split-between-processes-is-exact"]
NEEDS = ["accelerate >=0.23.0,<0.30.0"]
MAY_HEAR = ["split-between-processes-is-exact"]
RANKS = 2


def run():
    state, prompts, answers = PartialState(cpu=True), list(torch.arange(5.0)), []
    for start in range(0, len(prompts), 4):
        with state.split_between_processes(prompts[start : start + 4]) as mine:
            answers.append(torch.stack(mine) * 2)
    return answers
