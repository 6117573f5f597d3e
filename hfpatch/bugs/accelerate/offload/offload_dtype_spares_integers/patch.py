"""An offloaded integer tensor's placeholder takes the load's dtype, and the value follows it: 2049 becomes 2048.0."""

from typing import Any

import torch

from hfpatch.bugs._shared.modules import tensor_at
from hfpatch.bugs.accelerate._checkpoint_loading import SET_TENSOR, Setting
from hfpatch.bugs.accelerate.offload._loads import current_load
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    current = current_load(patch, lambda load: load.dtype is not None)

    @patch.wrap(SET_TENSOR, stage=Setting.INTEGERS)
    def set_module_tensor_to_device(call: Call) -> Any:
        dtype = call.get("dtype")
        emptying = call.value is None and current() is not None and str(call.device) == "meta"
        if emptying and isinstance(dtype, torch.dtype) and dtype.is_floating_point:
            old = tensor_at(call.module, call.tensor_name)
            if old is not None and not (old.is_floating_point() or old.is_complex()):
                patch.acted()  # small numbers would have survived the cast
                return call.proceed(dtype=None)
        return call.proceed()
