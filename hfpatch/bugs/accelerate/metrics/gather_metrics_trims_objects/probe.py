"""Gathers a string for each of nine samples on two ranks, or tensors in a version that takes nothing else."""

import inspect

from accelerate import Accelerator
from torch.utils.data import DataLoader

from hfpatch.bugs.accelerate._probe_loaders import on_two_ranks

EXPECTED = {"samples": 9}


def probe() -> object:
    takes_objects = "tensor" not in inspect.signature(Accelerator.gather_for_metrics).parameters

    def rank(accelerator: Accelerator) -> object:
        loader = accelerator.prepare(DataLoader(range(9), batch_size=2))
        batches = (list(map(str, batch)) if takes_objects else batch for batch in loader)
        return {"samples": sum(len(accelerator.gather_for_metrics(batch)) for batch in batches)}

    return on_two_ranks(rank)
