"""With drop_last nothing is padded, yet gather_for_metrics() cuts the last batch down to the dropped remainder."""

from __future__ import annotations

from hfpatch._handle import Patch
from hfpatch.patches.data._loaders import drops_last
from hfpatch.patches.metrics._last_batch import correct_remainder


def apply(patch: Patch) -> None:
    correct_remainder(patch, drops_last)
