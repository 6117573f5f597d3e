"""A run that resumes in epoch 3 tells its batch sampler the epoch itself, since the loader never did."""

from accelerate import Accelerator
from torch.utils.data import BatchSampler, DataLoader

from tests.idioms.harness.calls import counted
from tests.idioms.toys import Rows, numbers

REACHES = ["set-epoch-reaches-batch-sampler"]


class Buckets(BatchSampler):
    epoch = 0

    @counted
    def set_epoch(self, epoch):
        self.epoch = epoch

    def __iter__(self):
        return ([(each + self.epoch) % 8 for each in batch] for batch in super().__iter__())


def run():
    buckets, seen = Buckets(range(8), 2, False), []
    loader = Accelerator().prepare(DataLoader(Rows(8), batch_sampler=buckets))
    for epoch in (3, 4, 0):
        buckets.set_epoch(epoch)
        seen.append([numbers(batch) for batch in loader])
    return seen
