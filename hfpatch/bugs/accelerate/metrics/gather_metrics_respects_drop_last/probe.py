"""Evaluates nine samples on two ranks, in batches of two with drop_last."""

from accelerate import Accelerator
from torch.utils.data import DataLoader

from hfpatch.bugs.accelerate._probe_loaders import on_two_ranks
from hfpatch.bugs.accelerate.metrics._probing import gathered

EXPECTED = {"samples": 8}


def probe() -> object:
    def rank(accelerator: Accelerator) -> object:
        loader = accelerator.prepare(DataLoader(range(9), batch_size=2, drop_last=True))
        return {"samples": len(gathered(accelerator, loader))}

    return on_two_ranks(rank)
