"""To choose a default for offload_state_dict, it looks for the disk in a map that is None."""

from __future__ import annotations

from typing import Any

from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.big_modeling:load_checkpoint_and_dispatch")
    def load_checkpoint_and_dispatch(call: Call) -> Any:
        if call.device_map is not None or call.offload_state_dict is not None:
            return call.proceed()
        patch.fired()
        return call.proceed(offload_state_dict=False)
