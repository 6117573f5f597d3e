"""set_module_tensor_to_device(..., dtype=...) raises TypeError."""

from inspect import Parameter, signature
from typing import Any

import torch
from accelerate.utils import modeling

from hfpatch.bugs.accelerate._checkpoint_loading import SET_TENSOR, Setting
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    has_dtype = "dtype" in signature(modeling.set_module_tensor_to_device).parameters  # as a .dev0 build may

    @patch.wrap(
        SET_TENSOR,
        stage=Setting.CAST,
        adds=[Parameter("dtype", Parameter.POSITIONAL_OR_KEYWORD, default=None)],
    )
    def set_module_tensor_to_device(call: Call) -> Any:
        dtype = call.dtype
        if has_dtype or dtype is None or call.value is None:
            return call.proceed()
        patch.fired()
        value = torch.as_tensor(call.value)
        if value.is_floating_point() or value.is_complex():
            value = value.to(getattr(torch, dtype.replace("torch.", "")) if isinstance(dtype, str) else dtype)
        return call.proceed(value=value)
