"""Shuffles for one rank of two, under two seeds."""

from __future__ import annotations

import torch
from torch.utils.data import DataLoader

from hfpatch.bugs.accelerate._probe_loaders import as_first_of_two_ranks, samples

EXPECTED = {"same_seed_same_order": True, "other_seed_other_order": True}


def probe() -> object:
    def order(seed: int) -> list[int]:
        torch.manual_seed(seed)
        return samples(as_first_of_two_ranks(DataLoader(range(32), batch_size=8, shuffle=True)))

    return {"same_seed_same_order": order(1) == order(1), "other_seed_other_order": order(1) != order(2)}
