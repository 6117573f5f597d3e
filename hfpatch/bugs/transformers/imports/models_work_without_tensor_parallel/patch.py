"""Building, loading and saving a model use parts of torch that the versions before tensor parallelism lack."""

from __future__ import annotations

import sys
from typing import Any

import torch
from safetensors.torch import storage_ptr, storage_size

from hfpatch.bugs._shared.removed_names.import_only import missing_class
from hfpatch.patching.handle import Call, Patch

# The names that a model's plan is checked against. Asking for tensor parallelism is still refused.
_STYLES = frozenset(
    [
        "colwise",
        "colwise_rep",
        "rowwise",
        "rowwise_rep",
        "local",
        "local_colwise",
        "local_rowwise",
        "local_packed_rowwise",
        "gather",
        "sequence_parallel",
        "replicate",
    ]
)
_DEVICE_OF_CONTEXT = "get_torch_context_manager_or_global_device"


def apply(patch: Patch) -> None:
    module = sys.modules["transformers.modeling_utils"]
    patch.only_if(not hasattr(module, "DTensor"), "this torch has tensor parallelism")
    patch.add("transformers.modeling_utils:DTensor", missing_class("DTensor", "torch>=2.5.0"))

    if getattr(module, "ALL_PARALLEL_STYLES", ()) is None:
        patch.replace("transformers.modeling_utils:ALL_PARALLEL_STYLES", _STYLES)
        patch.acted()

    if hasattr(module, _DEVICE_OF_CONTEXT) and not hasattr(torch, "get_default_device"):

        @patch.wrap("transformers.modeling_utils:get_torch_context_manager_or_global_device")
        def device_of_context(call: Call) -> torch.device | None:
            patch.fired()
            device = torch.empty(0).device
            return None if device.type == "cpu" else device

    @patch.wrap("transformers.pytorch_utils:id_tensor_storage")
    def id_tensor_storage(call: Call) -> Any:
        tensor = call.tensor
        if tensor.device.type == "xla":
            return call.proceed()
        patch.fired()
        return tensor.device, storage_ptr(tensor), storage_size(tensor)
