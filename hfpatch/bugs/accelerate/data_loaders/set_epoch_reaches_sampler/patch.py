"""On several ranks a loader's set_epoch() stops at the shard, so the sampler stays in epoch 0.

Upstream always passes the epoch on. That overrides a script that sets its sampler's epoch itself, and
resumes with the loader's count at 0. So here a sampler that anybody else has moved is left to them.
"""

from __future__ import annotations

import weakref
from typing import Any

from torch.utils.data import BatchSampler, DataLoader

from hfpatch.patching.handle import Original, Patch
from hfpatch.patching.helpers.data_loaders import batch_samplers, is_a, sampler_of

_EPOCH_NAMES = ("epoch", "_epoch", "current_epoch", "_current_epoch", "cur_epoch")


def apply(patch: Patch) -> None:
    # By the wrapper around the user's batch sampler: the epoch we left it in, or None once it is not ours to set.
    left_in: weakref.WeakKeyDictionary[BatchSampler, int | None] = weakref.WeakKeyDictionary()

    @patch.wrap("accelerate.data_loader:DataLoaderShard.set_epoch")
    def set_epoch(original: Original, self: DataLoader, epoch: int) -> None:
        original(self, epoch)
        wrappers, sampler = batch_samplers(self)[:-1], sampler_of(self)
        if not wrappers or not hasattr(sampler, "set_epoch"):
            return
        if epoch == 0 and is_a(wrappers[0], "SkipBatchSampler"):  # only a new loader's default
            return
        current = _epoch_of(sampler)
        if current is None:
            if epoch:
                name = type(sampler).__name__
                patch.warn_once(f"{name} has no `epoch` to read, so it is left to you to call its set_epoch()")
            return
        ours = current == left_in.get(wrappers[-1], 0)
        # accelerate's own sampler, and our stand-in for it, move themselves on after a whole epoch.
        counts_epochs = is_a(sampler, "SeedableRandomSampler") or hasattr(sampler, "hfpatch_counts_epochs")
        lagging = counts_epochs and current < epoch
        left_in[wrappers[-1]] = epoch if ours or lagging else None
        if (ours or lagging) and current != epoch:
            sampler.set_epoch(epoch)
            patch.fired()


def _epoch_of(sampler: Any) -> int | None:
    values = (getattr(sampler, name, None) for name in _EPOCH_NAMES)
    return next((value for value in values if value is not None), None)
