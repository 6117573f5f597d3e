"""A shuffled loader with a persistent worker, whose random augmentation follows from the main process's seed."""

import torch
from accelerate import Accelerator
from torch.utils.data import DataLoader

from tests.idioms.toys import Rows

REACHES = ["empty-dataloader-yields-nothing", "abandoned-dataloader-is-freed"]


class Noisy(Rows):
    def __getitem__(self, index):
        return index + torch.rand(1)


def run():
    plain = DataLoader(Noisy(6), batch_size=2, shuffle=True, num_workers=1, persistent_workers=True)
    batches = Accelerator().prepare(plain)
    return [list(batches), list(batches)]
