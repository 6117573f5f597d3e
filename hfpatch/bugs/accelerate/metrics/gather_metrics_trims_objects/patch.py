"""gather_for_metrics() keeps the padding in a list of Python objects, and cuts the tensors inside them instead.

Upstream trims any list. One that holds a summary for each rank would lose ranks, so here it must
hold one object for each sample.
"""

from __future__ import annotations

from typing import Any, Sequence

import torch
from accelerate.utils import gather_object
from torch.utils.data import DataLoader

from hfpatch.bugs._shared.training.data_loaders import is_a, layer
from hfpatch.bugs.accelerate.metrics._last_batch import GATHER, KEEP_ALL, count_samples, gathered_size, true_remainder
from hfpatch.bugs.accelerate.metrics._leaves import leaves
from hfpatch.patching.by_identity import WeakSet
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    count_samples(patch)
    gathers_each_batch: WeakSet[DataLoader] = WeakSet()

    @patch.wrap(GATHER)
    def gather_for_metrics(call: Call) -> Any:
        data, state, processes = call.get("input_data"), call.self.gradient_state, call.self.num_processes
        if processes == 1 or state.active_dataloader is None or not _is_list_of_objects(data):
            return call.proceed()
        if not state.end_of_dataloader:
            gathers_each_batch.add(state.active_dataloader)
            return call.proceed()
        real, padded = _last_batch(state.active_dataloader, processes)
        if not 0 < real < padded or len(data) * processes != padded:
            return call.proceed()
        is_summary = len(data) == 1 and state.active_dataloader not in gathers_each_batch
        if (is_summary or _may_be_columns(data)) and not patch.opted_in:
            patch.met()
            return call.proceed()
        patch.fired()
        return gather_object(data)[:real]


def _is_list_of_objects(data: Any) -> bool:
    return isinstance(data, (list, tuple)) and not all(map(torch.is_tensor, leaves(data)))


def _may_be_columns(data: Sequence[Any]) -> bool:
    """As `(predictions, references)` is, at a batch size of 2."""
    return len(data) > 1 and all(isinstance(each, (list, tuple)) and len(each) == len(data) for each in data)


def _last_batch(loader: DataLoader, processes: int) -> tuple[int, int]:
    """Its number of samples over all ranks, without and with the padding."""
    if is_a(loader, "DataLoaderDispatcher"):
        return loader.remainder, loader.remainder + -loader.remainder % processes
    shard = layer(loader, "BatchSamplerShard")
    if shard is None or not shard.batch_size:
        return KEEP_ALL, 0
    return true_remainder(loader) or loader.remainder, gathered_size(shard)
