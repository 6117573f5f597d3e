"""gather_for_metrics() keeps the padding in a list of Python objects, and cuts the tensors inside them instead.

Upstream trims any list. One that holds a summary for each rank would lose ranks, so here it must
hold one object for each sample.
"""

from __future__ import annotations

from typing import Any

from accelerate import Accelerator
from accelerate.utils import recursively_apply
from torch.utils.data import DataLoader

from hfpatch.bugs.accelerate.metrics._last_batch import GATHER, KEEP_ALL, gathered_size, true_remainder
from hfpatch.patching.handle import Original, Patch
from hfpatch.patching.helpers.data_loaders import is_a, layer
from hfpatch.patching.legacy import argument, swapped


def apply(patch: Patch) -> None:
    @patch.wrap(GATHER)
    def gather_for_metrics(original: Original, self: Accelerator, *args: Any, **kwargs: Any) -> Any:
        data, state = argument(args, kwargs, 0, "input_data"), self.gradient_state
        if self.num_processes == 1 or not state.end_of_dataloader or not _is_list_of_objects(data):
            return original(self, *args, **kwargs)
        loader = state.active_dataloader
        real, padded = _last_batch(loader, self.num_processes)
        if real <= 0 or len(data) * self.num_processes != padded:
            return original(self, *args, **kwargs)
        with swapped(loader, "end_of_dataloader", False):
            gathered = original(self, *args, **kwargs)
        if len(gathered) > real:
            patch.fired()
        return gathered[:real]


def _is_list_of_objects(data: Any) -> bool:
    if not isinstance(data, (list, tuple)):
        return False
    try:
        recursively_apply(lambda tensor: tensor, data, error_on_other_type=True)
    except TypeError:  # which is how the release itself tells objects from tensors
        return True
    return False


def _last_batch(loader: DataLoader, processes: int) -> tuple[int, int]:
    """Its number of samples over all ranks, without and with the padding."""
    if is_a(loader, "DataLoaderDispatcher"):
        return loader.remainder, loader.remainder + -loader.remainder % processes
    shard = layer(loader, "BatchSamplerShard")
    if shard is None or not shard.batch_size:
        return KEEP_ALL, 0
    return true_remainder(loader) or loader.remainder, gathered_size(shard)
