"""dispatch_model() notes the address of each tied weight. One on the disk has address 0, as all empty tensors do."""

from typing import Any

from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.hooks:attach_align_device_hook_on_blocks")
    def attach_align_device_hook_on_blocks(call: Call) -> Any:
        if call.get("tied_params_map") and call.tied_params_map.pop(0, None) is not None:
            patch.acted()  # if only the tied weight is offloaded, the result is the same
        return call.proceed()
