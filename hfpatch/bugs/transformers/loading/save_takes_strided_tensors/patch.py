"""safetensors refuses a tensor that is not contiguous, so one transposed weight costs a run its checkpoint.

The patch sits on the function that writes, which Trainer, peft and accelerate call as well.
"""

from typing import Any

import torch
from transformers import modeling_utils

from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    patch.only_if(hasattr(modeling_utils, "safe_save_file"), "safetensors is not installed")

    @patch.wrap("safetensors.torch:save_file")
    def save_file(call: Call) -> Any:
        tensors = call.tensors
        if not isinstance(tensors, dict) or not any(map(_is_refused, tensors.values())):
            return call.proceed()
        patch.fired()
        return call.proceed(
            tensors={key: each.contiguous() if _is_refused(each) else each for key, each in tensors.items()}
        )


def _is_refused(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and value.layout is torch.strided and not value.is_contiguous()
