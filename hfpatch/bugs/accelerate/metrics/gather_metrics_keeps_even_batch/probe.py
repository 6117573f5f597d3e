"""Evaluates eight samples on two ranks, in batches of two."""

from accelerate import Accelerator
from torch.utils.data import DataLoader

from hfpatch.bugs.accelerate._probe_loaders import on_two_ranks
from hfpatch.bugs.accelerate.metrics._probing import gathered

EXPECTED = {"samples": 8}


def probe() -> object:
    def rank(accelerator: Accelerator) -> object:
        return {"samples": len(gathered(accelerator, accelerator.prepare(DataLoader(range(8), batch_size=2))))}

    return on_two_ranks(rank)
