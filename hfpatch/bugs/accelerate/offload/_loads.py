"""Tells the functions that load_checkpoint_in_model() calls which load they serve."""

from __future__ import annotations

from contextvars import ContextVar
from typing import Any, Callable, Dict

import torch
from accelerate.utils import modeling
from torch import nn

from hfpatch.patching.handle import Original, Patch

Load = Dict[str, Any]  # the call's arguments, by name

_PARAMETERS = (
    *("checkpoint", "device_map", "offload_folder", "dtype", "offload_state_dict", "offload_buffers"),
    *("keep_in_fp32_modules", "offload_8bit_bnb", "strict"),
)


def reads_with_torch() -> bool:
    """Before safetensors support, a shard passes through no function of accelerate's own."""
    return not hasattr(modeling, "load_state_dict")


def current_load(patch: Patch, concerns: Callable[[Load], bool]) -> Callable[[], Load | None]:
    """Returns a function that gives the load under way, if it has a device map and `concerns` the patch."""
    current: ContextVar[Load | None] = ContextVar("load", default=None)

    @patch.wrap("accelerate.utils.modeling:load_checkpoint_in_model")
    def load_checkpoint_in_model(original: Original, model: nn.Module, *args: Any, **kwargs: Any) -> Any:
        load = {"model": model, **dict.fromkeys(_PARAMETERS), **dict(zip(_PARAMETERS, args)), **kwargs}
        token = current.set(load if load["device_map"] is not None and concerns(load) else None)
        try:
            return original(model, *args, **kwargs)
        finally:
            current.reset(token)

    return current.get


def tensor_at(model: nn.Module, path: str) -> torch.Tensor | None:
    """The parameter or buffer of that name, found as accelerate finds it."""
    *parents, name = path.split(".")
    for parent in parents:
        model = getattr(model, parent, None)
    if not isinstance(model, nn.Module):
        return None
    return model._parameters[name] if name in model._parameters else model._buffers.get(name)
