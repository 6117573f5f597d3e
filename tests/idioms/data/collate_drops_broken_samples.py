"""Image pipelines return None from the collate function for a batch of broken files, and the loop skips it."""

import torch
from accelerate import Accelerator

from tests.idioms.harness.calls import counted
from tests.idioms.toys import loader

REACHES = ["empty-dataloader-yields-nothing"]


@counted
def collate(rows):
    good = [row["x"] for row in rows if row["x"] not in (0, 1, 5)]
    return torch.stack(good) if good else None


def run():
    batches = Accelerator().prepare(loader(8, collate_fn=collate))
    return [list(batches), list(batches)]
