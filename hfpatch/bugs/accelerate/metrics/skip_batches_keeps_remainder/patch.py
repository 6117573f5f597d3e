"""The loader from skip_first_batches() forgets its batch size and drop_last, so its last batch is miscounted."""

from __future__ import annotations

from torch.utils.data import DataLoader

from hfpatch.bugs.accelerate.metrics._last_batch import correct_remainder, count_samples
from hfpatch.patching.handle import Patch
from hfpatch.patching.helpers.data_loaders import layer


def apply(patch: Patch) -> None:
    count_samples(patch)
    correct_remainder(patch, _skips)


def _skips(loader: DataLoader) -> bool:
    return layer(loader, "SkipBatchSampler") is not None or bool(getattr(loader, "skip_batches", 0))
