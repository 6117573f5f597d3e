"""A script goes over the loader once for class weights, and then sets its sampler's epoch itself in every epoch."""

from accelerate import Accelerator
from torch.utils.data import Sampler

from tests.idioms.harness.calls import counted
from tests.idioms.toys import loader, numbers

REACHES = ["set-epoch-reaches-sampler"]
NEEDS = ["accelerate >=0.24.0"]
RANKS = 2


class Curriculum(Sampler):
    def __init__(self):
        self.epoch = 0

    def set_epoch(self, epoch):
        self.epoch = epoch

    @counted
    def __len__(self):
        return 8

    @counted
    def __iter__(self):
        return iter(range(self.epoch, self.epoch + 8))


def run():
    sampler = Curriculum()
    batches = Accelerator(cpu=True).prepare(loader(16, sampler=sampler))
    orders = [sum(len(batch["x"]) for batch in batches)]
    for epoch in range(3):
        sampler.set_epoch(epoch)
        orders.append([numbers(batch) for batch in batches])
    return orders
