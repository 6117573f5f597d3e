"""On several ranks a loader's set_epoch() stops at the shard, so the sampler stays in epoch 0.

Upstream always passes the epoch on. That overrides a script that sets its sampler's epoch itself, and
resumes with the loader's count at 0. So here a sampler that the script has told or moved is left to the script.
"""

from __future__ import annotations

import weakref
from contextvars import ContextVar
from typing import Any

from torch.utils.data import BatchSampler, DataLoader, DistributedSampler

from hfpatch.bugs._shared.training.data_loaders import batch_samplers, is_a, sampler_of
from hfpatch.bugs._shared.training.epoch_sampler import EpochSampler
from hfpatch.patching.by_identity import WeakMap
from hfpatch.patching.handle import Call, Patch

_EPOCH_NAMES = ("epoch", "_epoch", "current_epoch", "_current_epoch", "cur_epoch")

_by_the_loader: ContextVar[bool] = ContextVar("by_the_loader", default=False)


def apply(patch: Patch) -> None:
    # By the wrapper around the user's batch sampler: the epoch we left it in, or None once it is not ours to set.
    left_in: WeakMap[BatchSampler, int | None] = WeakMap()
    told_by_script: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()

    def note_the_caller(call: Call) -> Any:
        sampler = call.self
        moves_itself_on = _counts_epochs(sampler) and call.get("epoch") == sampler.epoch + 1
        if not _by_the_loader.get() and not moves_itself_on and type(sampler).__weakrefoffset__:
            told_by_script[id(sampler)] = sampler
        return call.proceed()

    # A call that sets the epoch which the sampler has already would leave no other trace.
    listener = patch.wrap_override(DistributedSampler, "set_epoch", note_the_caller)

    @patch.wrap("accelerate.data_loader:prepare_data_loader")
    def prepare_data_loader(call: Call) -> DataLoader:
        loader = call.proceed()
        if batch_samplers(loader)[:-1]:
            listener.attach(sampler_of(loader))
        return loader

    @patch.wrap("accelerate.data_loader:DataLoaderShard.set_epoch")
    def set_epoch(call: Call) -> None:
        token = _by_the_loader.set(True)
        try:
            call.proceed()
            pass_on(call.self, call.epoch)
        finally:
            _by_the_loader.reset(token)

    def pass_on(loader: DataLoader, epoch: int) -> None:
        wrappers, sampler = batch_samplers(loader)[:-1], sampler_of(loader)
        if not wrappers or not hasattr(sampler, "set_epoch") or id(sampler) in told_by_script:
            return
        if epoch == 0 and is_a(wrappers[0], "SkipBatchSampler"):  # only a new loader's default
            return
        current = _epoch_of(sampler)
        if current is None or not listener.attach(sampler):
            if epoch:
                name = type(sampler).__name__
                patch.warn_once(f"{name} has no `epoch` to read, so it is left to you to call its set_epoch()")
            return
        ours = current == left_in.get(wrappers[-1], 0) or (_counts_epochs(sampler) and current < epoch)
        left_in[wrappers[-1]] = epoch if ours else None
        if ours and current != epoch:
            sampler.set_epoch(epoch)
            patch.fired()


def _counts_epochs(sampler: Any) -> bool:
    """accelerate's own sampler, and our stand-in for it, move themselves on after a whole epoch."""
    return is_a(sampler, "SeedableRandomSampler") or isinstance(sampler, EpochSampler)


def _epoch_of(sampler: Any) -> int | None:
    values = (getattr(sampler, name, None) for name in _EPOCH_NAMES)
    return next((value for value in values if value is not None), None)
