"""If the dataset divides evenly, the remainder is 0, and gather_for_metrics() keeps 0 samples of the last batch."""

from __future__ import annotations

from typing import Any

from accelerate import Accelerator

from hfpatch.bugs.accelerate.metrics._last_batch import GATHER, KEEP_ALL
from hfpatch.patching.handle import Original, Patch
from hfpatch.patching.legacy import swapped


def apply(patch: Patch) -> None:
    @patch.wrap(GATHER)
    def gather_for_metrics(original: Original, self: Accelerator, *args: Any, **kwargs: Any) -> Any:
        state = self.gradient_state
        if not (self.use_distributed and state.end_of_dataloader and state.remainder == 0):
            return original(self, *args, **kwargs)
        patch.fired()
        with swapped(state, "remainder", KEEP_ALL):
            return original(self, *args, **kwargs)
