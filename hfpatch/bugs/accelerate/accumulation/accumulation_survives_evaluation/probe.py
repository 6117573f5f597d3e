"""Runs through an evaluation loader after the first update of an epoch."""

from accelerate import Accelerator
from torch.utils.data import DataLoader

from hfpatch.bugs.accelerate._probe_updates import updates_in

EXPECTED = {"updates_at": [4, 8, 12]}


def probe() -> object:
    accelerator = Accelerator(gradient_accumulation_steps=4)
    train, test = accelerator.prepare(DataLoader(range(12)), DataLoader(range(2)))
    return {"updates_at": updates_in(accelerator, train, after=lambda number: number == 4 and list(test))}
