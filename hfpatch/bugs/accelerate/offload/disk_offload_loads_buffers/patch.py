"""The buffers of a module on the disk stay in memory, but never get the checkpoint's values."""

from __future__ import annotations

from inspect import signature
from typing import Any, Mapping

import torch
from accelerate.utils import modeling

from hfpatch.bugs.accelerate.device_maps._merged_plan import device_in
from hfpatch.bugs.accelerate.offload._loads import Load, current_load, reads_with_torch
from hfpatch.patching.handle import Original, Patch


def apply(patch: Patch) -> None:
    current = current_load(patch, lambda load: "disk" in load["device_map"].values() and not load["offload_buffers"])

    def keep_buffers(tensors: Mapping[str, torch.Tensor]) -> None:
        load = current()
        if load is None:
            return
        for name, buffer in list(load["model"].named_buffers()):
            concerned = name in tensors and device_in(load["device_map"], name) == "disk"
            # A table that the model computes itself, such as a mask, is right already and keeps its dtype.
            if concerned and not _same_values(buffer, tensors[name]):
                patch.fired()
                options = _cast_for(name, load)
                modeling.set_module_tensor_to_device(load["model"], name, "cpu", value=tensors[name], **options)

    if reads_with_torch():

        @patch.wrap("accelerate.utils.offload:offload_weight")
        def offload_weight(original: Original, weight: Any, weight_name: str, *args: Any, **kwargs: Any) -> Any:
            keep_buffers({weight_name: weight})
            return original(weight, weight_name, *args, **kwargs)

    else:

        @patch.wrap("accelerate.utils.modeling:load_state_dict")
        def load_state_dict(original: Original, *args: Any, **kwargs: Any) -> Any:
            tensors = original(*args, **kwargs)
            keep_buffers(tensors)
            return tensors


def _same_values(buffer: torch.Tensor, saved: torch.Tensor) -> bool:
    return not buffer.is_meta and torch.equal(buffer.to(saved.device, saved.dtype), saved)


def _cast_for(name: str, load: Load) -> dict[str, torch.dtype]:
    dtype = load["dtype"]
    if dtype is None or "dtype" not in signature(modeling.set_module_tensor_to_device).parameters:
        return {}  # a release without that parameter has cast the value by now
    if isinstance(dtype, str):
        dtype = getattr(torch, dtype.replace("torch.", ""))
    spared = any(f"{key}." in name or key == name for key in load["keep_in_fp32_modules"] or ())
    return {"dtype": torch.float32 if spared and dtype == torch.float16 else dtype}
