"""For fixes that only a loader which skips batches needs. Other jobs pay nothing for them in each epoch."""

from typing import Any

from hfpatch.patching.handle import Call, Patch


def wake_when_skipping(patch: Patch) -> None:
    @patch.wrap("accelerate.data_loader:skip_first_batches")
    @patch.wrap("accelerate.data_loader:SkipBatchSampler.__init__")
    def wake(call: Call) -> Any:
        patch.wake()
        return call.proceed()
