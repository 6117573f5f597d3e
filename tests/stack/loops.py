"""Shared by the tests of training loops and data loaders."""

import torch
from accelerate import Accelerator
from accelerate.data_loader import prepare_data_loader

import hfpatch
from hfpatch.catalog.entries import KINDS
from tests.stack import here


def alone_and_with_all(patch_id):
    """Loop over this to run the same checks with one patch on, and with every patch on."""
    hfpatch.activate(enable=patch_id, disable=KINDS, strict=True)
    yield "alone"
    hfpatch.activate(enable="opt-in", strict=True)
    yield "with all"


def untouched(run, *patch_ids, disable=()):
    """Checks that the default patches and these leave the result and the random state alone. Returns the result."""

    def outcome():
        torch.manual_seed(0)
        return run(), torch.get_rng_state().tolist()

    hfpatch.deactivate()
    without = outcome()
    hfpatch.activate(enable=patch_ids, disable=disable, strict=True)
    assert outcome() == without
    assert here.fired() == set()
    return without[0]


class Stream(torch.utils.data.IterableDataset):
    def __init__(self, length):
        self.length = length

    def __iter__(self):
        return iter(range(self.length))


def prepare(dataset, dispatch=False, split=False, rank=None, **options):
    """A prepared loader. With `rank`, this one process plays that rank of two."""
    ranks = {} if rank is None else {"num_processes": 2, "process_index": rank}
    loader = torch.utils.data.DataLoader(dataset, **options)
    settings = {"dispatch_batches": dispatch, "split_batches": split, "rng_types": ["generator"]}
    return prepare_data_loader(loader, torch.device("cpu"), put_on_device=True, **settings, **ranks)


def on_cpu(**settings):
    return Accelerator(cpu=True, **settings)
