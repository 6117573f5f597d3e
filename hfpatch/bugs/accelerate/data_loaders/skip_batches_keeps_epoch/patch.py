"""The loader from skip_first_batches() starts again at epoch 0, so a resumed epoch has the first one's order."""

from __future__ import annotations

from typing import Any

from accelerate.data_loader import DataLoaderShard, IterableDatasetShard, SkipBatchSampler
from torch.utils.data import BatchSampler, DataLoader, DistributedSampler

from hfpatch.bugs._shared.training.data_loaders import is_a
from hfpatch.bugs.accelerate._prepared_loader import ITERATORS, Pass
from hfpatch.patching.by_identity import WeakSet
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    # Those that have their epoch from us alone. Most scripts call set_epoch() before they iterate.
    rescued: WeakSet[DataLoader] = WeakSet()

    @patch.wrap("accelerate.data_loader:skip_first_batches")
    def skip_first_batches(call: Call) -> Any:
        skipping = call.proceed()
        epoch = getattr(call.dataloader, "iteration", 0)
        if epoch and getattr(skipping, "iteration", None) == 0:
            skipping.iteration = epoch
            if _dataset_would_restart(skipping.dataset) or _sampler_would_restart(skipping):
                patch.wake()
                rescued.add(skipping)
        return skipping

    def iterate(call: Call) -> Any:
        if call.self in rescued:
            patch.fired()
        return call.proceed()

    for target in ITERATORS:
        patch.wrap(target, stage=Pass.PLACE, dormant=True)(iterate)

    @patch.wrap("accelerate.data_loader:DataLoaderShard.set_epoch", dormant=True)
    @patch.wrap("accelerate.data_loader:DataLoaderDispatcher.set_epoch", dormant=True)
    def note_own_epoch(call: Call) -> Any:
        rescued.discard(call.self)
        return call.proceed()

    @patch.wrap("accelerate.data_loader:DataLoaderDispatcher.set_epoch")
    def set_epoch(call: Call) -> Any:
        skipping = call.self.batch_sampler
        if is_a(skipping, "SkipBatchSampler") and not hasattr(skipping, "sampler"):
            skipping.sampler = None  # the real one has its epoch from the loader that was skipped in
            patch.acted()
        return call.proceed()


def _dataset_would_restart(dataset: Any) -> bool:
    if isinstance(dataset, IterableDatasetShard):
        return hasattr(dataset.dataset, "set_epoch") or getattr(dataset.dataset, "generator", None) is not None
    return hasattr(dataset, "set_epoch")


def _sampler_would_restart(loader: DataLoader) -> bool:
    inner = getattr(loader.batch_sampler, "batch_sampler", None)
    if not is_a(loader, "DataLoaderShard") or not hasattr(getattr(inner, "sampler", None), "set_epoch"):
        return False
    # Only some versions look for a sampler that deep. Try this one, on a sampler of our own.
    sampler = DistributedSampler([0], num_replicas=1, rank=0)
    sampler.set_epoch(1)
    DataLoaderShard([0], batch_sampler=SkipBatchSampler(BatchSampler(sampler, 1, drop_last=False))).set_epoch(0)
    return sampler.epoch == 0
