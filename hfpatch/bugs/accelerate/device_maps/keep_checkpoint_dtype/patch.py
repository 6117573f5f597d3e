"""A bfloat16 weight takes the empty parameter's float32, which doubles its memory. Upstream means it."""

from __future__ import annotations

import json
import sys
from contextvars import ContextVar
from inspect import signature
from operator import attrgetter
from pathlib import Path
from typing import Any

import torch
from accelerate.utils import modeling
from torch import nn

from hfpatch.patching.handle import Original, Patch
from hfpatch.patching.legacy import argument, with_argument

# Their from_pretrained() and offload hooks count on the cast.
_LIBRARIES = ("accelerate", "transformers", "peft", "diffusers")

_loading_checkpoint: ContextVar[bool] = ContextVar("loading_checkpoint", default=False)


def apply(patch: Patch) -> None:
    parameters = signature(modeling.set_module_tensor_to_device).parameters
    patch.only_if("dtype" in parameters or "kwargs" in parameters, "set_module_tensor_to_device() has no dtype")

    @patch.wrap("accelerate.utils.modeling:set_module_tensor_to_device")
    def set_module_tensor_to_device(
        original: Original, module: nn.Module, tensor_name: str, *args: Any, **kwargs: Any
    ) -> Any:
        value = argument(args, kwargs, 1, "value")
        undecided = isinstance(value, torch.Tensor) and argument(args, kwargs, 2, "dtype") is None
        concerned = undecided and (_loading_checkpoint.get() or _calling_package() not in _LIBRARIES)
        if concerned and _would_be_cast(module, tensor_name, value.dtype):
            patch.fired()
            args, kwargs = with_argument(args, kwargs, 2, "dtype", value.dtype)
        return original(module, tensor_name, *args, **kwargs)

    @patch.wrap("accelerate.utils.modeling:load_checkpoint_in_model")
    def load_checkpoint_in_model(original: Original, model: nn.Module, *args: Any, **kwargs: Any) -> Any:
        undecided = argument(args, kwargs, 3, "dtype") is None
        token = _loading_checkpoint.set(undecided)
        try:
            result = original(model, *args, **kwargs)
        finally:
            _loading_checkpoint.reset(token)
        if undecided and "disk" in (argument(args, kwargs, 1, "device_map") or {}).values():
            _retype_placeholders(model, Path(argument(args, kwargs, 2, "offload_folder")) / "index.json")
        return result


def _calling_package() -> str:
    frame: Any = sys._getframe()
    while frame.f_back is not None and frame.f_globals.get("__name__", "").startswith(
        ("hfpatch.patching", "hfpatch.bugs")
    ):
        frame = frame.f_back
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def _would_be_cast(module: nn.Module, name: str, dtype: torch.dtype) -> bool:
    """Only between floating-point types: a mask saved as floats must still become the model's bools."""
    try:
        old = attrgetter(name)(module)
    except AttributeError:  # accelerate has the clearer message for this
        return False
    plain = type(old) in (nn.Parameter, torch.Tensor)
    return plain and old.is_floating_point() and dtype.is_floating_point and old.dtype != dtype


def _retype_placeholders(model: nn.Module, index: Path) -> None:
    """Hooks cast an offloaded weight to its placeholder's dtype, which must match the rest of the model."""
    for name, record in json.loads(index.read_text()).items() if index.exists() else ():
        dtype = getattr(torch, record["dtype"])
        if _would_be_cast(model, name, dtype):
            placeholder = attrgetter(name)(model)
            if placeholder.is_meta:
                placeholder.data = placeholder.data.to(dtype)
