"""Gathers ten samples on two ranks but for the first batch, which a version that cannot skip has to read."""

from accelerate import Accelerator
from torch.utils.data import DataLoader

from hfpatch.bugs.accelerate._probe_loaders import on_two_ranks
from hfpatch.bugs.accelerate.metrics._probing import gathered

EXPECTED = {"samples": [4, 5, 6, 7, 8, 9]}


def probe() -> object:
    def rank(accelerator: Accelerator) -> object:
        loader = accelerator.prepare(DataLoader(range(10), batch_size=2))
        if not hasattr(accelerator, "skip_first_batches"):
            return {"samples": gathered(accelerator, loader)[4:]}
        return {"samples": gathered(accelerator, accelerator.skip_first_batches(loader, 1))}

    return on_two_ranks(rank)
