"""load_checkpoint_in_model() looks up tied weights in a device map that is None."""

from __future__ import annotations

from typing import Any

from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.utils.modeling:check_tied_parameters_on_same_device")
    def check_tied_parameters_on_same_device(call: Call) -> Any:
        if call.device_map is None and call.tied_params:
            patch.fired()
            return None
        return call.proceed()
