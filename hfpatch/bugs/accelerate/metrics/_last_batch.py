"""Corrects the remainder: how much of a loader's last batch gather_for_metrics() keeps."""

from __future__ import annotations

import weakref
from typing import Any, Callable, Iterator

from accelerate import Accelerator
from torch.utils.data import BatchSampler, DataLoader, IterableDataset

from hfpatch.patching.handle import Original, Patch
from hfpatch.patching.helpers.data_loaders import ITERATORS, ONE_STATE_FOR_ALL, batch_samplers, drops_last, is_a, layer
from hfpatch.patching.legacy import swapped

GATHER = "accelerate.accelerator:Accelerator.gather_for_metrics"
KEEP_ALL = -1


def gathered_size(shard: BatchSampler) -> int:
    return shard.batch_size * (1 if shard.split_batches else shard.num_processes)


def true_remainder(loader: DataLoader) -> int | None:
    """From what the loader's samplers will yield. None where that cannot be known."""
    if drops_last(loader):
        return KEEP_ALL
    shard, own = layer(loader, "BatchSamplerShard"), batch_samplers(loader)[-1]
    if shard is None or not shard.batch_size or isinstance(loader.dataset, IterableDataset):
        return None
    if not hasattr(getattr(own, "sampler", None), "__len__"):
        return None
    return len(own.sampler) % gathered_size(shard) or KEEP_ALL


def correct_remainder(patch: Patch, concerns: Callable[[DataLoader], bool]) -> None:
    """Have gather_for_metrics() use the true remainder for the sharded loaders that `concerns` picks."""
    current_loader = _follow_loaders(patch)

    @patch.wrap(GATHER)
    def gather_for_metrics(original: Original, self: Accelerator, *args: Any, **kwargs: Any) -> Any:
        state = self.gradient_state
        trims = state.end_of_dataloader and (self.use_distributed or not ONE_STATE_FOR_ALL)
        loader = current_loader(self) if trims else None
        right = true_remainder(loader) if is_a(loader, "DataLoaderShard") and concerns(loader) else None
        if right is None or max(right, 0) == max(state.remainder, 0):
            return original(self, *args, **kwargs)
        patch.fired()
        with swapped(state if ONE_STATE_FOR_ALL else loader, "remainder", right):
            return original(self, *args, **kwargs)


def _follow_loaders(patch: Patch) -> Callable[[Accelerator], Any]:
    if not ONE_STATE_FOR_ALL:
        return lambda accelerator: accelerator.gradient_state.active_dataloader

    # These releases do not say which loader the last batch came from.
    latest: Callable[[], Any] = type(None)

    def iterate(original: Original, self: DataLoader) -> Iterator[Any]:
        nonlocal latest
        reference = weakref.ref(self)
        for batch in original(self):
            latest = reference
            yield batch

    for target in ITERATORS:
        patch.wrap(target)(iterate)
    return lambda accelerator: latest()
