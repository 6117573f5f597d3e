"""The workaround for shuffles that ignore the seed or differ by rank: give the loader a seeded generator."""

import torch
from accelerate import Accelerator
from accelerate.utils import set_seed

from tests.idioms.toys import loader, numbers

REACHES = ["shuffle-follows-seed", "ranks-share-one-shuffle", "set-epoch-reaches-sampler"]
RANKS = 2


def run():
    accelerator = Accelerator(cpu=True)
    set_seed(7, device_specific=True)
    batches = accelerator.prepare(loader(8, shuffle=True, generator=torch.Generator().manual_seed(7)))
    return [[numbers(batch) for batch in batches] for _ in range(2)]
