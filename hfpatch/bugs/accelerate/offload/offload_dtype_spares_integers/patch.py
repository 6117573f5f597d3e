"""An offloaded integer tensor's placeholder takes the load's dtype, and the value follows it: 2049 becomes 2048.0."""

from __future__ import annotations

from typing import Any

import torch
from torch import nn

from hfpatch.bugs.accelerate.offload._loads import tensor_at
from hfpatch.patching.handle import Original, Patch
from hfpatch.patching.legacy import argument, with_argument


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.utils.modeling:set_module_tensor_to_device")
    def set_module_tensor_to_device(
        original: Original, module: nn.Module, tensor_name: str, *args: Any, **kwargs: Any
    ) -> Any:
        dtype = argument(args, kwargs, 2, "dtype")
        if isinstance(dtype, torch.dtype) and dtype.is_floating_point and argument(args, kwargs, 1, "value") is None:
            old = tensor_at(module, tensor_name)
            emptying = str(argument(args, kwargs, 0, "device")) == "meta"
            if emptying and old is not None and not (old.is_floating_point() or old.is_complex()):
                patch.fired()
                args, kwargs = with_argument(args, kwargs, 2, "dtype", None)
        return original(module, tensor_name, *args, **kwargs)
