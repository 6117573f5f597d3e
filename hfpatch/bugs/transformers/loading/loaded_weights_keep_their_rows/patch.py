"""The functions of `initialization` look for a mark on the tensor, which a view of that tensor does not have."""

from typing import Any

from transformers import modeling_utils

from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    patch.only_if(hasattr(getattr(modeling_utils, "init", None), "zeros_"), "loaded weights are not marked")

    @patch.wrap("transformers.initialization:zeros_")
    @patch.wrap("transformers.initialization:ones_")
    @patch.wrap("transformers.initialization:constant_")
    def fill(call: Call) -> Any:
        if not getattr(getattr(call.tensor, "_base", None), "_is_hf_initialized", False):
            return call.proceed()
        patch.acted()  # the part may have had that value
        return call.tensor
