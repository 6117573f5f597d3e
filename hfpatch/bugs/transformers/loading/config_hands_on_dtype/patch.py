"""Later versions write "dtype" into config.json. An earlier one then takes dtype= for an entry, and cannot print it."""

from typing import Any

import torch

from hfpatch.bugs.transformers.loading._dtypes import declares_dtype, may_hold_a_dtype
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("transformers.configuration_utils:PretrainedConfig.from_dict")
    def from_dict(call: Call) -> Any:
        # Only from_pretrained() and the auto classes ask for the unused arguments, to give them to the model.
        if "dtype" not in call or "dtype" not in call.config_dict or not call.get("return_unused_kwargs"):
            return call.proceed()
        dtype = call.get("dtype")
        if may_hold_a_dtype(call.cls):
            return call.proceed()
        if not isinstance(dtype, torch.dtype):  # this run works, and keeps its numbers
            config, unused = call.proceed()
            if dtype is not None and "dtype" not in unused and not declares_dtype(call.cls):
                patch.warn_once("dtype= only sets an entry of the config here. For the weights, pass torch_dtype=")
            return config, unused
        patch.fired()
        config, unused = call.without("dtype").proceed()
        return config, {**unused, "dtype": dtype}
