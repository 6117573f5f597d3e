"""Accumulates through the second epoch of a sharded and of a dispatched loader."""

from __future__ import annotations

from typing import Iterator

from accelerate import Accelerator
from torch.utils.data import DataLoader, IterableDataset

from hfpatch.bugs.accelerate._probe_updates import updates_in

EXPECTED = {"sharded": [4, 8], "dispatched": [4, 8]}


class Stream(IterableDataset):
    def __iter__(self) -> Iterator[int]:
        return iter(range(8))


def probe() -> object:
    accelerator = Accelerator(gradient_accumulation_steps=4)

    def second_epoch(dataset: object) -> list[int]:
        loader = accelerator.prepare(DataLoader(dataset))
        updates_in(accelerator, loader)
        return updates_in(accelerator, loader)

    return {"sharded": second_epoch(range(8)), "dispatched": second_epoch(Stream())}
