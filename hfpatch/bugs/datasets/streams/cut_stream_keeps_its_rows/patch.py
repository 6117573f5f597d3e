"""shard_data_sources() of the two steps that cut a stream."""

import copy
import sys
from typing import Any

from datasets import IterableDataset

from hfpatch.patching.handle import Call, Patch

_PARAMETERS = ("num_shards", "index", "contiguous", "worker_id", "num_workers")  # the last two before 3.1


def apply(patch: Patch) -> None:
    is_split_twice = False  # then the job is right only because each rank reads all rows

    @patch.wrap_when_imported("accelerate.data_loader:IterableDatasetShard.__init__")
    @patch.wrap_when_imported("accelerate.data_loader:DataLoaderDispatcher.__init__")
    def shared_out_by_accelerate(call: Call) -> None:
        nonlocal is_split_twice
        call.proceed()
        if _may_be_split(call.dataset):
            is_split_twice |= (call.get("num_processes") or call.self.state.num_processes) > 1

    @patch.wrap_when_imported("datasets.iterable_dataset:SkipExamplesIterable.shard_data_sources")
    @patch.wrap("datasets.iterable_dataset:TakeExamplesIterable.shard_data_sources")
    def shard_data_sources(call: Call) -> Any:
        whole, count = call.self, "num_shards" if "num_shards" in call else "num_workers"
        asked, index = call.get(count), call.get("index") or call.get("worker_id") or 0
        # A worker without a shard stops, and would lose its part of a joined stream, whose sources may have more.
        parts = _shards_of(whole) if index < _shards_of(whole) < asked else asked
        if parts < asked and getattr(whole, "split_when_sharding", True):
            part = call.proceed(**{count: parts})
            if part.n != whole.split_number(whole.n, asked)[index]:
                patch.fired()
            return part
        part = call.proceed()
        if part is whole and parts > 1 and not is_split_twice:
            arguments = {name: call.get(name) for name in _PARAMETERS if name in call}
            part = copy.copy(whole)
            part.ex_iterable = whole.ex_iterable.shard_data_sources(**{**arguments, count: parts})
            patch.fired()
        return part


def _may_be_split(dataset: Any) -> bool:
    """A script's own stream may read one that is."""
    if isinstance(dataset, IterableDataset):
        return bool(getattr(dataset, "_distributed", None))
    return isinstance(dataset, sys.modules["torch"].utils.data.IterableDataset)


def _shards_of(step: Any) -> int:
    return step.num_shards if hasattr(type(step), "num_shards") else step.n_shards
