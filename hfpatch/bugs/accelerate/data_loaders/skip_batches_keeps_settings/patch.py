"""skip_first_batches() builds a new loader, and passes on only some of the old one's settings."""

from typing import Any

from hfpatch.bugs._shared.training.data_loaders import is_a
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.data_loader:skip_first_batches")
    def skip_first_batches(call: Call) -> Any:
        skipping = call.proceed()
        old, new = vars(call.dataloader), vars(skipping)
        if "_drop_last" in old and "_drop_last" in new:  # a mere note, since the batch sampler does the dropping
            new["_drop_last"] = old["_drop_last"]
        for name in old.keys() & new.keys() & {"slice_fn", "_non_blocking"}:
            if new[name] is not old[name]:
                new[name] = old[name]
                patch.acted()  # the two functions may cut a batch in the same way
        batches = skipping.batch_sampler
        if _reads_sampler(skipping) and is_a(batches, "SkipBatchSampler") and not hasattr(batches, "sampler"):
            batches.sampler = getattr(batches.batch_sampler, "sampler", None)
            patch.acted()
        return skipping


def _reads_sampler(loader: Any) -> bool:
    """A dispatcher does at the start of each epoch, without asking whether there is one."""
    return is_a(loader, "DataLoaderDispatcher") and hasattr(loader, "set_epoch")
