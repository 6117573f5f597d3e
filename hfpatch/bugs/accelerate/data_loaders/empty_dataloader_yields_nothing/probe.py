"""Runs through a loader whose only batch is dropped."""

from accelerate import Accelerator
from torch.utils.data import DataLoader

EXPECTED = {"batches": 0}


def probe() -> object:
    loader = Accelerator().prepare(DataLoader(range(3), batch_size=4, drop_last=True))
    return {"batches": sum(1 for _ in loader)}
