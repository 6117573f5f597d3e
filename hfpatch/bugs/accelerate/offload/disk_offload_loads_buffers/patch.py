"""The buffers of a module on the disk stay in memory, but never get the checkpoint's values."""

from __future__ import annotations

from inspect import signature
from typing import Any

import torch
from accelerate.utils import modeling
from torch import nn

from hfpatch.bugs._shared.modules import device_in, owner_of
from hfpatch.bugs.accelerate._checkpoint_loading import OFFLOAD_WEIGHT, READ_SHARD, Loading
from hfpatch.bugs.accelerate.offload._loads import current_load, reads_with_torch
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    current = current_load(patch, lambda load: "disk" in load.device_map.values() and not load.get("offload_buffers"))

    def keep_buffer(load: Call, name: str, saved: Any) -> None:
        buffer = _persistent_buffer(load.model, name) if device_in(load.device_map, name) == "disk" else None
        if buffer is None or not _needs(buffer, saved):
            return
        patch.fired()
        device = "cpu" if buffer.is_meta else buffer.device
        modeling.set_module_tensor_to_device(load.model, name, device, value=saved, **_cast_for(name, load))

    if reads_with_torch():

        @patch.wrap(OFFLOAD_WEIGHT, stage=Loading.VALUES)
        def offload_weight(call: Call) -> Any:
            load = current()
            if load is not None:
                keep_buffer(load, call.weight_name, call.weight)
            return call.proceed()

    else:

        @patch.wrap(READ_SHARD, stage=Loading.VALUES)
        def load_state_dict(call: Call) -> Any:
            tensors, load = call.proceed(), current()
            if load is not None:
                for name, saved in tensors.items():
                    keep_buffer(load, name, saved)
            return tensors


def _persistent_buffer(model: nn.Module, path: str) -> torch.Tensor | None:
    """The model computes a non-persistent one from its config, and an old checkpoint's may be stale."""
    owner, name = owner_of(model, path), path.rpartition(".")[2]
    return None if owner is None or name in owner._non_persistent_buffers_set else owner._buffers.get(name)


def _needs(buffer: torch.Tensor, saved: Any) -> bool:
    """A table of another shape is the model's own, and so is one that is right already. It keeps its dtype."""
    if not isinstance(saved, torch.Tensor) or saved.shape != buffer.shape:
        return False
    return buffer.is_meta or not torch.equal(buffer.to(saved.device, saved.dtype), saved)


def _cast_for(name: str, load: Call) -> dict[str, torch.dtype]:
    dtype = load.dtype
    if dtype is None or "dtype" not in signature(modeling.set_module_tensor_to_device).parameters:
        return {}  # a version without that parameter has cast the value by now
    if isinstance(dtype, str):
        dtype = getattr(torch, dtype.replace("torch.", ""))
    spared = any(f"{key}." in name or key == name for key in load.get("keep_in_fp32_modules") or ())
    return {"dtype": torch.float32 if spared and dtype == torch.float16 else dtype}
