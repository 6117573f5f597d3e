"""With drop_last nothing is padded, yet gather_for_metrics() cuts the last batch down to the dropped remainder."""

from hfpatch.bugs._shared.training.data_loaders import drops_last
from hfpatch.bugs.accelerate.metrics._last_batch import correct_remainder
from hfpatch.patching.handle import Patch


def apply(patch: Patch) -> None:
    correct_remainder(patch, drops_last)
