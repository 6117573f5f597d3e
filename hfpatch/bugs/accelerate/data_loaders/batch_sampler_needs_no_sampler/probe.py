from __future__ import annotations

from typing import Iterator

from accelerate import Accelerator
from accelerate.data_loader import prepare_data_loader
from torch.utils.data import DataLoader

EXPECTED = [[[3, 1]], [[0, 2]]]


class Pairs:
    batch_size, drop_last = 2, False

    def __iter__(self) -> Iterator[list[int]]:
        return iter([[3, 1], [0, 2]])

    def __len__(self) -> int:
        return 2


def probe() -> object:
    Accelerator()
    loader = DataLoader(range(4), batch_sampler=Pairs())
    shares = (prepare_data_loader(loader, num_processes=2, process_index=rank) for rank in (0, 1))
    return [[batch.tolist() for batch in share] for share in shares]
