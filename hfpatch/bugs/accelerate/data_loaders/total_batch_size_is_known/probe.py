"""Reads the batch size of a prepared loader, and of one that skips its first batch."""

from accelerate import Accelerator, data_loader
from torch.utils.data import DataLoader

EXPECTED = {"sizes": [4, 4]}


def probe() -> object:
    loader = Accelerator().prepare(DataLoader(range(10), batch_size=4))
    resumed = data_loader.skip_first_batches(loader, 1) if hasattr(data_loader, "skip_first_batches") else loader
    return {"sizes": [loader.total_batch_size, resumed.total_batch_size]}
