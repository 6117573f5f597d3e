"""Leaves a loop after one batch, lets go of the loader, and looks for its dataset in the next loop."""

import gc
import weakref

import torch
from accelerate import Accelerator
from accelerate.data_loader import prepare_data_loader

EXPECTED = {"dataset_alive": False}


def probe() -> object:
    Accelerator()
    gc.freeze()  # so that the collection below has only this probe's objects to look at
    dataset = torch.utils.data.TensorDataset(torch.arange(8))
    alive = weakref.ref(dataset)
    next(iter(prepare_data_loader(torch.utils.data.DataLoader(dataset))))
    del dataset
    gc.collect()
    [still_alive] = [alive() is not None for _ in prepare_data_loader(torch.utils.data.DataLoader([0]))]
    return {"dataset_alive": still_alive}
