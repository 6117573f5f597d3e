"""from_pretrained() hands the model to offload_weight() as one argument too many, or the option to the model."""

from typing import Any

from transformers import modeling_utils

from hfpatch.bugs._shared.from_pretrained import FROM_PRETRAINED, FromPretrained
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    if not hasattr(modeling_utils, "load_offloaded_weights"):  # the option is gone, and would go on to the model

        @patch.wrap(FROM_PRETRAINED, stage=FromPretrained.ARGUMENTS)
        def from_pretrained(call: Call) -> Any:
            if "offload_state_dict" in call:
                patch.fired()
            return call.without("offload_state_dict").proceed()

        return
    real = modeling_utils.offload_weight

    def offload_weight(weight: Any, name: str, *rest: Any, **options: Any) -> Any:
        if rest and isinstance(rest[0], modeling_utils.nn.Module):
            patch.fired()
            rest = rest[1:]
        return real(weight, name, *rest, **options)

    patch.replace("transformers.modeling_utils:offload_weight", offload_weight)
