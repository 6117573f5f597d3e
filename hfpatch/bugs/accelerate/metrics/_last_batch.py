"""Corrects the remainder: how much of a loader's last batch gather_for_metrics() keeps."""

from __future__ import annotations

import copy
import weakref
from typing import Any, Callable, Iterator

from accelerate import Accelerator, data_loader
from torch.utils.data import BatchSampler, DataLoader

from hfpatch.bugs._shared.training.data_loaders import ONE_STATE_FOR_ALL, drops_last, is_a, layer
from hfpatch.bugs.accelerate._prepared_loader import ITERATORS, Pass
from hfpatch.patching.by_identity import WeakMap
from hfpatch.patching.handle import Call, Patch

GATHER = "accelerate.accelerator:Accelerator.gather_for_metrics"
KEEP_ALL = -1

_samples_in_last_pass: WeakMap[BatchSampler, int] = WeakMap()


class _Counting:
    """Counts the samples on their way from the user's batch sampler. Asking for its length would run their code."""

    def __init__(self, shard: BatchSampler) -> None:
        self._shard, self.batch_size = shard, shard.batch_size

    def __iter__(self) -> Iterator[Any]:
        samples = 0
        for batch in self._shard.batch_sampler:
            samples += len(batch)
            yield batch
        _samples_in_last_pass[self._shard] = samples


def count_samples(patch: Patch) -> None:
    """For `true_remainder`."""

    @patch.wrap("accelerate.data_loader:BatchSamplerShard._iter_with_split")
    @patch.wrap("accelerate.data_loader:BatchSamplerShard._iter_with_no_split")
    def iterate(call: Call) -> Iterator[Any]:
        shard = call.self
        if type(shard) is not data_loader.BatchSamplerShard or type(shard.batch_sampler) is _Counting:
            return call.proceed()
        counting = copy.copy(shard)
        counting.batch_sampler = _Counting(shard)
        return call.proceed(self=counting)


def gathered_size(shard: BatchSampler) -> int:
    return shard.batch_size * (1 if shard.split_batches else shard.num_processes)


def true_remainder(loader: DataLoader) -> int | None:
    """At a loader's last batch, from what its sampler has yielded. None where that cannot be known."""
    if drops_last(loader):
        return KEEP_ALL
    shard = layer(loader, "BatchSamplerShard")
    if shard is None or not shard.batch_size or shard not in _samples_in_last_pass:
        return None
    return _samples_in_last_pass[shard] % gathered_size(shard) or KEEP_ALL


def correct_remainder(patch: Patch, concerns: Callable[[DataLoader], bool]) -> None:
    """Have gather_for_metrics() use the true remainder for the sharded loaders that `concerns` picks."""
    current_loader = _follow_loaders(patch)

    @patch.wrap(GATHER)
    def gather_for_metrics(call: Call) -> Any:
        state = call.self.gradient_state
        trims = state.end_of_dataloader and (call.self.use_distributed or not ONE_STATE_FOR_ALL)
        loader: Any = current_loader(call.self) if trims else None
        right = true_remainder(loader) if is_a(loader, "DataLoaderShard") and concerns(loader) else None
        if right is not None and max(right, 0) != max(state.remainder, 0):
            patch.fired()
            (state if ONE_STATE_FOR_ALL else loader).remainder = right  # until the next pass works it out anew
        return call.proceed()


def _follow_loaders(patch: Patch) -> Callable[[Accelerator], Any]:
    if not ONE_STATE_FOR_ALL:
        return lambda accelerator: accelerator.gradient_state.active_dataloader

    # These versions do not say which loader the last batch came from.
    latest: Callable[[], Any] = type(None)

    def iterate(call: Call) -> Iterator[Any]:
        nonlocal latest
        reference = weakref.ref(call.self)
        for batch in call.proceed():
            latest = reference
            yield batch

    for target in ITERATORS:
        patch.wrap(target, stage=Pass.REMAINDER)(iterate)
    return lambda accelerator: latest()
