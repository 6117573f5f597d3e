"""Building, loading and saving a model use parts of torch that the releases before tensor parallelism lack."""

from __future__ import annotations

import sys
from typing import Any

import torch
from safetensors.torch import storage_ptr, storage_size

from hfpatch.patching.handle import Original, Patch
from hfpatch.patching.helpers.stand_ins import missing_class

_DEVICE_OF_CONTEXT = "get_torch_context_manager_or_global_device"


def apply(patch: Patch) -> None:
    module = sys.modules["transformers.modeling_utils"]
    patch.only_if(not hasattr(module, "DTensor"), "this torch has tensor parallelism")
    patch.add("transformers.modeling_utils:DTensor", missing_class("DTensor", "torch>=2.5.0"))

    class Unchecked:
        """Later releases skip the check of a model's plan. Asking for tensor parallelism is still refused."""

        def __contains__(self, style: str) -> bool:
            patch.fired()
            return True

    if getattr(module, "ALL_PARALLEL_STYLES", ()) is None:
        patch.replace("transformers.modeling_utils:ALL_PARALLEL_STYLES", Unchecked())

    if hasattr(module, _DEVICE_OF_CONTEXT) and not hasattr(torch, "get_default_device"):

        @patch.wrap(f"transformers.modeling_utils:{_DEVICE_OF_CONTEXT}")
        def device_of_context(original: Original) -> torch.device | None:
            patch.fired()
            device = torch.empty(0).device
            return None if device.type == "cpu" else device

    @patch.wrap("transformers.pytorch_utils:id_tensor_storage")
    def id_tensor_storage(original: Original, tensor: Any) -> Any:
        try:
            return original(tensor)
        except ImportError as error:
            if error.name != "torch.distributed.tensor" or tensor.device.type == "xla":
                raise
        patch.fired()
        return tensor.device, storage_ptr(tensor), storage_size(tensor)
