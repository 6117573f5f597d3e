"""Runs through a stream whose only batch is dropped."""

import itertools
import sys
from typing import Any, Iterator

import accelerate
from accelerate import Accelerator
from torch.utils.data import DataLoader, IterableDataset

EXPECTED = {"batches": 0}


class Stream(IterableDataset):
    def __init__(self, length: int) -> None:
        self.length = length

    def __iter__(self) -> Iterator[int]:
        return iter(range(self.length))


def probe() -> object:
    prepared, lines = (
        Accelerator().prepare(DataLoader(Stream(3), batch_size=4, drop_last=True)),
        itertools.count(),
    )

    def end_a_hang(*event: Any) -> Any:
        if next(lines) > 200_000:
            raise TimeoutError("Batch does not contain any data, and the loader waits for one for ever")
        return end_a_hang

    tracing = sys.gettrace()
    sys.settrace(end_a_hang if accelerate.__version__.startswith("0.12.") else tracing)
    try:
        return {"batches": sum(1 for _ in prepared)}
    finally:
        sys.settrace(tracing)
