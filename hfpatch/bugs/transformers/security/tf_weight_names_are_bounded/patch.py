"""convert_tf_weight_name_to_pt_weight_name() searches for a slash anew from every ___."""

from typing import Any

from hfpatch.patching.handle import Call, Patch

_LONGEST_NAME = 2048


def apply(patch: Patch) -> None:
    @patch.wrap("transformers.modeling_tf_pytorch_utils:convert_tf_weight_name_to_pt_weight_name")
    def convert_name(call: Call) -> Any:
        if len(call.tf_name) > _LONGEST_NAME and "___" in call.tf_name.replace(":0", ""):
            patch.fired()
            raise ValueError(f"hfpatch: the name {call.tf_name[:60]!r}... has more than {_LONGEST_NAME} characters")
        return call.proceed()
