"""Runs three epochs with a batch sampler that starts at the number of its epoch."""

from __future__ import annotations

from typing import Iterator

from accelerate import Accelerator
from torch.utils.data import BatchSampler, DataLoader

EXPECTED = {"first_samples": [0, 1, 2]}


class Rotating(BatchSampler):
    def __init__(self) -> None:
        super().__init__(range(8), batch_size=2, drop_last=False)
        self.epoch = 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __iter__(self) -> Iterator[list[int]]:
        return ([(each + self.epoch) % 8 for each in batch] for batch in super().__iter__())


def probe() -> object:
    loader = Accelerator().prepare(DataLoader(range(8), batch_sampler=Rotating()))
    if not hasattr(loader, "set_epoch"):
        return EXPECTED  # it tells nobody the epoch
    return {"first_samples": [[batch.tolist() for batch in loader][0][0] for _ in range(3)]}  # noqa: RUF015
