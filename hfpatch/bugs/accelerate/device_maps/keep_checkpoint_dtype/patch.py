"""A bfloat16 weight takes the empty parameter's float32, which doubles its memory. Upstream means it."""

from __future__ import annotations

import json
import sys
from contextvars import ContextVar
from inspect import signature
from pathlib import Path
from typing import Any

import torch
from accelerate.utils import modeling
from packaging.version import Version
from torch import nn

from hfpatch.bugs._shared.modules import saved_tensors, tensor_at
from hfpatch.bugs.accelerate._checkpoint_loading import LOAD_CHECKPOINT, SET_TENSOR, Loading, Setting
from hfpatch.patching.by_identity import WeakMap
from hfpatch.patching.context import holding
from hfpatch.patching.handle import Call, Patch

# Inside load_checkpoint_in_model(): whether it was called without a dtype.
_load_is_undecided: ContextVar[bool | None] = ContextVar("load_is_undecided", default=None)
_built_with: WeakMap[nn.Module, set[torch.dtype]] = WeakMap()


def apply(patch: Patch) -> None:
    parameters = signature(modeling.set_module_tensor_to_device).parameters
    patch.only_if("dtype" in parameters or "kwargs" in parameters, "set_module_tensor_to_device() has no dtype")

    @patch.wrap(SET_TENSOR, stage=Setting.KEPT_DTYPE)
    def set_module_tensor_to_device(call: Call) -> Any:
        value, undecided = call.value, _load_is_undecided.get()
        if call.get("dtype") is not None or not isinstance(value, torch.Tensor) or undecided is False:
            return call.proceed()
        if not _would_be_cast(call.module, call.tensor_name, value.dtype):
            return call.proceed()
        if not undecided and _counts_on_the_cast(call.module, value.dtype):
            return call.proceed()
        patch.fired()
        return call.proceed(dtype=value.dtype)

    @patch.wrap(LOAD_CHECKPOINT, stage=Loading.VALUES)
    def load_checkpoint_in_model(call: Call) -> Any:
        with holding(_load_is_undecided, call.dtype is None):
            result = call.proceed()
        if call.dtype is None and "disk" in (call.device_map or {}).values():
            _retype_placeholders(call.model, Path(call.offload_folder) / "index.json")
        return result


def _counts_on_the_cast(module: nn.Module, dtype: torch.dtype) -> bool:
    """Offload hooks do, and from_pretrained(), which passes its whole model."""
    packages = {cls.__module__.partition(".")[0] for cls in type(module).__mro__ if "from_pretrained" in vars(cls)}
    if "_hf_hook" in vars(module) or packages & {"diffusers", "peft"}:
        return True
    if "transformers" not in packages:
        return False
    if Version(sys.modules["transformers"].__version__).release < (4, 26):
        return True
    # Later versions cast each value to the dtype that they built the model with. Only an odd tensor differs.
    if module not in _built_with:
        _built_with[module] = {each.dtype for _, each in saved_tensors(module) if isinstance(each, nn.Parameter)}
    return dtype in _built_with[module]


def _would_be_cast(module: nn.Module, name: str, dtype: torch.dtype) -> bool:
    """Only between floating-point types: a mask saved as floats must still become the model's bools."""
    old: Any = tensor_at(module, name)
    plain = type(old) in (nn.Parameter, torch.Tensor)
    return plain and old.is_floating_point() and dtype.is_floating_point and old.dtype != dtype


def _retype_placeholders(model: nn.Module, index: Path) -> None:
    """Hooks cast an offloaded weight to its placeholder's dtype, which must match the rest of the model."""
    for name, record in json.loads(index.read_text()).items() if index.exists() else ():
        dtype = getattr(torch, record["dtype"])
        placeholder: Any = tensor_at(model, name)
        if _would_be_cast(model, name, dtype) and placeholder.is_meta:
            placeholder.data = placeholder.data.to(dtype)
