"""safetensors refuses a tensor that is not contiguous, so one transposed weight costs a run its checkpoint.

The patch sits on the function that writes, which Trainer, peft and accelerate call as well.
"""

from __future__ import annotations

from typing import Any

import torch
from transformers import modeling_utils

from hfpatch.patching.handle import Original, Patch


def apply(patch: Patch) -> None:
    patch.only_if(hasattr(modeling_utils, "safe_save_file"), "safetensors is not installed")

    @patch.wrap("safetensors.torch:save_file")
    def save_file(original: Original, tensors: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(tensors, dict) and any(map(_is_refused, tensors.values())):
            patch.fired()
            tensors = {name: each.contiguous() if _is_refused(each) else each for name, each in tensors.items()}
        return original(tensors, *args, **kwargs)


def _is_refused(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and value.layout is torch.strided and not value.is_contiguous()
