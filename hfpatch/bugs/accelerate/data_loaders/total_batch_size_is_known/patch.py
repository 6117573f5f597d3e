"""total_batch_size asks the outermost batch sampler for what only a shard knows.

A loader reads it too as it starts, and goes on without a remainder if it raises. It still raises there, or
gather_for_metrics() would begin to cut batches that have no padding.
"""

from __future__ import annotations

import itertools
from contextvars import ContextVar
from typing import Any, Iterator

from accelerate import data_loader

from hfpatch.bugs._shared.training.data_loaders import batch_samplers, is_a
from hfpatch.bugs.accelerate._prepared_loader import ITERATE_SHARD, Pass
from hfpatch.bugs.accelerate._skipping import wake_when_skipping
from hfpatch.bugs.accelerate._version import RELEASE
from hfpatch.patching.context import holding
from hfpatch.patching.handle import Call, Patch

_starting: ContextVar[bool] = ContextVar("starting", default=False)


def apply(patch: Patch) -> None:
    only_skipping_fails = RELEASE >= (0, 19)
    if only_skipping_fails:
        wake_when_skipping(patch)

    @patch.wrap("accelerate.data_loader:DataLoaderShard.total_batch_size", dormant=only_skipping_fails)
    def total_batch_size(call: Call) -> Any:
        if _starting.get():
            return call.proceed()
        layers = batch_samplers(call.self)
        sized = next(each for each in layers if not is_a(each, "SkipBatchSampler"))
        works = sized is layers[0] and (only_skipping_fails or hasattr(sized, "split_batches"))
        if works or getattr(sized, "batch_size", None) is None:
            return call.proceed()
        patch.fired()
        return sized.batch_size * (1 if getattr(sized, "split_batches", False) else getattr(sized, "num_processes", 1))

    def begin(call: Call) -> Any:
        with holding(_starting, True):
            return call.proceed()

    def iterate(call: Call) -> Iterator[Any]:
        batches = call.proceed()
        with holding(_starting, True):
            first = list(itertools.islice(batches, 1))
        if first:
            yield first.pop()  # not kept here, or its memory would stay taken for the whole epoch
            yield from batches

    if hasattr(data_loader.DataLoaderShard, "begin"):
        patch.wrap("accelerate.data_loader:DataLoaderStateMixin.begin", dormant=only_skipping_fails)(begin)
    else:
        patch.wrap(ITERATE_SHARD, stage=Pass.BATCH_SIZE, dormant=only_skipping_fails)(iterate)
