"""Runs through a stream whose samples have a number and a text."""

from __future__ import annotations

from typing import Any, Iterator

import torch
from accelerate import Accelerator
from torch.utils.data import DataLoader, IterableDataset

EXPECTED = {"texts": ["ab", "c"]}


class _Stream(IterableDataset):
    def __iter__(self) -> Iterator[dict[str, Any]]:
        return ({"id": number, "text": text} for number, text in enumerate("abc"))


def _collate(rows: list[dict[str, Any]]) -> dict[str, Any]:
    return {"id": torch.tensor([row["id"] for row in rows]), "text": "".join(row["text"] for row in rows)}


def probe() -> object:
    loader = Accelerator().prepare(DataLoader(_Stream(), batch_size=2, collate_fn=_collate))
    return {"texts": [batch["text"] for batch in loader]}
