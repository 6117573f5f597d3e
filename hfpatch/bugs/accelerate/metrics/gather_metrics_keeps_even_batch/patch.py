"""If the dataset divides evenly, the remainder is 0, and gather_for_metrics() keeps 0 samples of the last batch."""

from typing import Any

from hfpatch.bugs.accelerate.metrics._last_batch import GATHER, KEEP_ALL
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap(GATHER)
    def gather_for_metrics(call: Call) -> Any:
        state = call.self.gradient_state
        if call.self.use_distributed and state.end_of_dataloader and state.remainder == 0:
            patch.fired()
            state.remainder = KEEP_ALL
        return call.proceed()
