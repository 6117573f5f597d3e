"""A stream's batches could hold only tensors, so the collator drops the texts. The script also skips empty shards."""

import torch
from accelerate import Accelerator
from torch.utils.data import DataLoader, IterableDataset

from tests.idioms.harness.calls import counted

REACHES = ["dispatched-batch-may-hold-text", "empty-stream-yields-nothing"]


class Shard(IterableDataset):
    def __init__(self, texts):
        self.texts = texts

    @counted
    def __iter__(self):
        return ({"length": len(text), "text": text} for text in self.texts)


def collate(rows):
    return {"length": torch.tensor([row["length"] for row in rows])}


def run():
    accelerator, shards = Accelerator(), [Shard(["a", "bb", "ccc"]), Shard([])]
    return [list(accelerator.prepare(DataLoader(each, 2, collate_fn=collate))) for each in shards if each.texts]
