"""from_pretrained() passes offload_index to a dispatch_model() that does not know it yet."""

import inspect
from typing import Any

from accelerate import big_modeling

from hfpatch.bugs.accelerate._dispatch import DISPATCH, Dispatch
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    patch.only_if(
        "offload_index" not in inspect.signature(big_modeling.dispatch_model).parameters, "it has the argument"
    )

    @patch.wrap(DISPATCH, stage=Dispatch.ARGUMENTS, lenient=True)
    def dispatch_model(call: Call) -> Any:
        if "offload_index" in call:
            # An index of weights that were written out is in the offload folder too, where this version reads it.
            if any("safetensors_file" in entry for entry in (call.get("offload_index") or {}).values()):
                raise ValueError("Offloading a safetensors checkpoint to the disk needs accelerate>=0.15.0.")
            patch.fired()
        return call.without("offload_index").proceed()
