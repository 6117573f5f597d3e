"""A tensor of the wrong shape replaces the model's own without a word. Some quantized loaders rely on that."""

from __future__ import annotations

from typing import Any, Callable

import torch
from torch import nn

from hfpatch.bugs._shared.modules import tensor_at
from hfpatch.bugs.accelerate._checkpoint_loading import SET_TENSOR, Setting
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    def refuse(name: str, given: torch.Size, expected: torch.Size) -> None:
        patch.fired()
        raise ValueError(f'Trying to set a tensor of shape {given} in "{name}" (which has shape {expected}).')

    _on_mismatch(patch, refuse)


def detect(patch: Patch) -> None:
    _on_mismatch(patch, lambda *mismatch: patch.met())


def _on_mismatch(patch: Patch, react: Callable[[str, torch.Size, torch.Size], None]) -> None:
    @patch.wrap(SET_TENSOR, stage=Setting.CHECK)
    def set_module_tensor_to_device(call: Call) -> Any:
        value = call.value
        if isinstance(value, torch.Tensor):
            old: Any = tensor_at(call.module, call.tensor_name)
            # A quantized parameter, which has a class of its own, packs its values into another shape.
            if type(old) in (nn.Parameter, torch.Tensor) and old.shape != value.shape:
                react(call.tensor_name, value.shape, old.shape)
        return call.proceed()
