"""The loader from skip_first_batches() forgets its batch size and drop_last, so its last batch is miscounted."""

from typing import Any

from accelerate import data_loader
from torch.utils.data import DataLoader

from hfpatch.bugs._shared.training.data_loaders import is_a, layer
from hfpatch.bugs.accelerate._skipping import wake_when_skipping
from hfpatch.bugs.accelerate.metrics._last_batch import correct_remainder, count_samples, true_remainder
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    count_samples(patch)
    correct_remainder(patch, _skips)

    def end(call: Call) -> Any:
        """For a script that reads the loader's remainder after the loop. gather_for_metrics() no longer does."""
        result, loader = call.proceed(), call.self
        if (
            is_a(loader, "DataLoaderShard")
            and _skips(loader)
            and call.self.gradient_state.active_dataloader is not loader
        ):
            loader.remainder = true_remainder(loader) or loader.remainder
        return result

    if hasattr(data_loader.DataLoaderShard, "end"):
        patch.wrap("accelerate.data_loader:DataLoaderStateMixin.end", dormant=True)(end)
        wake_when_skipping(patch)


def _skips(loader: DataLoader) -> bool:
    return layer(loader, "SkipBatchSampler") is not None or bool(getattr(loader, "skip_batches", 0))
