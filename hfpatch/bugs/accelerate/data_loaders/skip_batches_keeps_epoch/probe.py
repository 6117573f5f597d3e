"""Skips the first batch of epoch 2. Where loaders know no epoch, the sampler and the dataset are told."""

from __future__ import annotations

from accelerate import Accelerator
from torch.utils.data import DataLoader

from hfpatch.bugs.accelerate._probe_loaders import Shifting, ShiftingStream, samples

EXPECTED = {"sampler": [9, 10, 11], "stream": [9, 10, 11]}


def probe() -> object:
    accelerator = Accelerator()

    def resumed(loader: DataLoader, source: Shifting) -> list[int]:
        loader = accelerator.prepare(loader)
        getattr(loader, "set_epoch", source.set_epoch)(2)
        if not hasattr(accelerator, "skip_first_batches"):
            return samples(loader)[1:]
        return samples(accelerator.skip_first_batches(loader, 1))

    sampler, stream = Shifting(), ShiftingStream()
    return {
        "sampler": resumed(DataLoader(range(12), sampler=sampler), sampler),
        "stream": resumed(DataLoader(stream), stream),
    }
