"""Ranks that no longer talk to each other end at their own pace: one reads on after the first has left."""

import os
import time

import psutil
import torch
from accelerate import Accelerator

from tests.idioms.toys import loader, numbers

REACHES = ["ranks-share-one-shuffle"]
RANKS = 2


def run():
    accelerator = Accelerator(cpu=True, rng_types=[])
    batches = accelerator.prepare(loader(8, shuffle=True, generator=torch.Generator().manual_seed(7)))
    batches.rng_types = None
    first = [os.getpid()]
    torch.distributed.broadcast_object_list(first)
    while accelerator.process_index and is_running(first[0]):
        time.sleep(0.01)
    return [numbers(batch) for batch in batches]


def is_running(process):
    try:
        return psutil.Process(process).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
