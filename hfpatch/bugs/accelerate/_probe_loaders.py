"""Loaders for one rank of two, and two real ranks for the bugs that only show between them."""

from __future__ import annotations

import os
import signal
import sys
import traceback
from datetime import timedelta
from typing import Any, Callable, Iterator

import accelerate
import torch
from accelerate import Accelerator
from accelerate.data_loader import prepare_data_loader
from torch.utils.data import DataLoader

from hfpatch.bugs._shared.probing.folders import folder


class Shifting:
    """A sampler whose four indices show its epoch."""

    epoch = 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return 4

    def __iter__(self) -> Iterator[int]:
        return iter(range(4 * self.epoch, 4 * self.epoch + 4))


class ShiftingStream(Shifting, torch.utils.data.IterableDataset):
    pass


def as_first_of_two_ranks(loader: DataLoader) -> DataLoader:
    Accelerator()
    return prepare_data_loader(loader, num_processes=2, process_index=0, rng_types=["generator"])


def samples(loader: DataLoader) -> list[int]:
    return [sample for batch in loader for sample in batch.tolist()]


def on_two_ranks(function: Callable[[Accelerator], Any]) -> Any:
    """Runs it here as rank 1 and in a fork as rank 0, joined by gloo on the loopback. Returns rank 1's result."""
    if not hasattr(os, "fork"):
        raise RuntimeError("this probe needs fork() for its second rank, which this system lacks")
    store = f"file://{os.path.join(folder(), 'store')}"

    def run(rank: int) -> Any:
        os.environ.update(RANK=str(rank), WORLD_SIZE="2", LOCAL_WORLD_SIZE="2", MASTER_ADDR="127.0.0.1")
        os.environ.update(OMP_NUM_THREADS="1", GLOO_SOCKET_IFNAME="lo" if sys.platform == "linux" else "lo0")
        os.environ["ACCELERATE_TORCH_DEVICE"] = "cpu"  # or some versions ask torch for a cpu.set_device() it lacks
        os.environ.pop("LOCAL_RANK", None)
        torch.distributed.init_process_group("gloo", store, timedelta(seconds=30), world_size=2, rank=rank)
        # That one version fails after cpu=True, and finds the CPU by itself.
        result = function(Accelerator(cpu=accelerate.__version__ != "0.17.0"))
        torch.distributed.barrier()
        return result

    child = os.fork()
    if child == 0:
        try:
            run(0)
            signal.alarm(30)
            signal.pause()  # or rank 1 may find the connection closed before it has read the answer
        except Exception:
            traceback.print_exc()
        finally:
            os._exit(0)
    try:
        return run(1)
    finally:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
