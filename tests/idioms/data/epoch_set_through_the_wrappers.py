"""The workaround for set_epoch() stopping at the shard: reach for the innermost sampler, with a seed."""

import random

from accelerate import Accelerator
from torch.utils.data import Sampler

from tests.idioms.harness.calls import counted
from tests.idioms.toys import loader, numbers

REACHES = ["set-epoch-reaches-sampler"]
NEEDS = ["set-epoch-reaches-sampler"]
RANKS = 2


class Shuffled(Sampler):
    def __init__(self):
        self.epoch = self.seed = 0

    @counted
    def set_epoch(self, epoch, base_seed=0):
        self.epoch, self.seed = epoch, base_seed + epoch

    def __len__(self):
        return 8

    def __iter__(self):
        return iter(random.Random(self.seed).sample(range(8), 8))


def run():
    batches, orders = Accelerator(cpu=True).prepare(loader(8, sampler=Shuffled())), []
    for epoch in range(3):
        batches.set_epoch(epoch)
        batches.batch_sampler.batch_sampler.sampler.set_epoch(epoch, base_seed=666)
        orders.append([numbers(batch) for batch in batches])
    return orders
