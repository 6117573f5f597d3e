"""set_module_tensor_to_device(..., dtype=...) raises TypeError."""

from __future__ import annotations

from inspect import Parameter, signature
from typing import Any

import torch
from accelerate.utils import modeling
from torch import nn

from hfpatch.patching.handle import Original, Patch


def apply(patch: Patch) -> None:
    has_dtype = "dtype" in signature(modeling.set_module_tensor_to_device).parameters  # as a .dev0 build may

    @patch.wrap(
        "accelerate.utils.modeling:set_module_tensor_to_device",
        adds=[Parameter("dtype", Parameter.POSITIONAL_OR_KEYWORD, default=None)],
    )
    def set_module_tensor_to_device(
        original: Original,
        module: nn.Module,
        tensor_name: str,
        device: Any,
        value: Any = None,
        dtype: Any = None,
        *args: Any,
        **kwargs: Any,
    ) -> Any:
        if has_dtype:
            return original(module, tensor_name, device, value, dtype, *args, **kwargs)
        if dtype is not None and value is not None:
            patch.fired()
            value = torch.as_tensor(value)
            if value.is_floating_point() or value.is_complex():
                value = value.to(getattr(torch, dtype.replace("torch.", "")) if isinstance(dtype, str) else dtype)
        return original(module, tensor_name, device, value, *args, **kwargs)
