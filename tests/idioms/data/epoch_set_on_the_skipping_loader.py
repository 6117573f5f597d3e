"""Trainer and the newer examples call set_epoch() on the loader that skip_first_batches() returns."""

from accelerate import Accelerator
from torch.utils.data import DataLoader

from tests.idioms.harness.calls import counted
from tests.idioms.toys import Rows, numbers

REACHES = ["skip-batches-keeps-epoch", "epoch-advances-after-skipping"]
NEEDS = ["accelerate >=0.24.0"]
ALSO_ON = ["april2024"]


class Augmented(Rows):
    epoch = 0

    @counted
    def set_epoch(self, epoch):
        self.epoch = epoch

    def __getitem__(self, index):
        return super().__getitem__((index + self.epoch) % self.length)


def run():
    accelerator = Accelerator()
    batches = accelerator.prepare(DataLoader(Augmented(8), batch_size=2))
    batches.set_epoch(3)
    rest = accelerator.skip_first_batches(batches, 1)
    rest.set_epoch(3)
    resumed = [numbers(batch) for batch in rest]
    batches.set_epoch(4)
    return resumed, [numbers(batch) for batch in batches]
