"""shard_data_sources() of the two steps that cut a stream."""

import copy
from typing import Any

from hfpatch.patching.handle import Call, Patch

_PARAMETERS = ("num_shards", "index", "contiguous", "worker_id", "num_workers")  # the last two before 3.1


def apply(patch: Patch) -> None:
    @patch.wrap_when_imported("datasets.iterable_dataset:SkipExamplesIterable.shard_data_sources")
    @patch.wrap("datasets.iterable_dataset:TakeExamplesIterable.shard_data_sources")
    def shard_data_sources(call: Call) -> Any:
        whole, part = call.self, call.proceed()
        parts, index = call.get("num_shards") or call.num_workers, call.get("index") or call.get("worker_id") or 0
        if part is whole and parts > 1:
            arguments = {name: call.get(name) for name in _PARAMETERS if name in call}
            part = copy.copy(whole)
            part.ex_iterable = whole.ex_iterable.shard_data_sources(**arguments)
            patch.fired()
        elif getattr(whole, "split_when_sharding", True) and index < _shards_of(whole) < parts:
            share = whole.split_number(whole.n, _shards_of(whole))[index]
            if share != part.n:
                part.n = share
                patch.fired()
        return part


def _shards_of(step: Any) -> int:
    return step.num_shards if hasattr(type(step), "num_shards") else step.n_shards
