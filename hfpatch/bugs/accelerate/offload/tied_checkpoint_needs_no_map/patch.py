"""load_checkpoint_in_model() looks up tied weights in a device map that is None."""

from __future__ import annotations

from typing import Any

from hfpatch.patching.handle import Original, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.utils.modeling:check_tied_parameters_on_same_device")
    def check_tied_parameters_on_same_device(original: Original, tied_params: Any, device_map: Any) -> Any:
        if device_map is None and tied_params:
            patch.fired()
            return None
        return original(tied_params, device_map)
