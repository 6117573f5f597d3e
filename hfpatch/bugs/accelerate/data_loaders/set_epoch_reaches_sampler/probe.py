"""Runs three epochs as one rank of two. A sampler must hear of them as it does in one process."""

from __future__ import annotations

from accelerate import Accelerator
from torch.utils.data import DataLoader

from hfpatch.bugs.accelerate._probe_loaders import Shifting, as_first_of_two_ranks, samples

EXPECTED = {"epochs_as_in_one_process": True, "different_shuffles": 3}


def probe() -> object:
    def firsts(loader: DataLoader) -> list[int]:
        return [samples(loader)[0] for _ in range(3)]

    alone = Accelerator().prepare(DataLoader(range(12), sampler=Shifting()))
    sharded = as_first_of_two_ranks(DataLoader(range(12), sampler=Shifting()))
    shuffled = as_first_of_two_ranks(DataLoader(range(32), batch_size=8, shuffle=True))
    return {
        "epochs_as_in_one_process": firsts(sharded) == firsts(alone),
        "different_shuffles": len({tuple(samples(shuffled)) for _ in range(3)}),
    }
