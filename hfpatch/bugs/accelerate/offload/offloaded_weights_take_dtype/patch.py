"""An offloaded weight is cast to its placeholder's dtype when it is read, and the load leaves that as it was built."""

from typing import Any

import torch
from torch import nn

from hfpatch.bugs._shared.modules import tensor_at
from hfpatch.bugs.accelerate._checkpoint_loading import SET_TENSOR, Setting
from hfpatch.bugs.accelerate.offload._loads import current_load
from hfpatch.patching.context import call_under_way
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    load_and_dispatch = call_under_way(patch, "accelerate.big_modeling:load_checkpoint_and_dispatch")

    current = current_load(patch, lambda load: load.dtype is not None)

    @patch.wrap(SET_TENSOR, stage=Setting.PLACEHOLDER)
    def set_module_tensor_to_device(call: Call) -> Any:
        result, load = call.proceed(), current()
        if load is None or call.value is not None or str(call.device) != "meta":
            return result
        dtype = getattr(torch, load.dtype.replace("torch.", "")) if isinstance(load.dtype, str) else load.dtype
        empty: Any = tensor_at(call.module, call.tensor_name)
        is_plain = type(empty) in (nn.Parameter, torch.Tensor)
        if not (is_plain and empty.is_floating_point() and dtype.is_floating_point) or empty.dtype == dtype:
            return result
        # Then no weight at all is cast, and the model runs on the inputs that it was built for.
        uncast = {"cpu", "disk"} if load.offload_state_dict else {"disk"}
        if load_and_dispatch() and set(load.device_map.values()) <= uncast and not patch.opted_in:
            patch.met()
        else:
            empty.data = empty.data.to(dtype)
            patch.fired()
        return result
