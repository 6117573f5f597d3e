"""WavLM hands its projections' weights to torch's attention, and never calls the layers that peft has adapted."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

import torch
from torch import nn
from transformers.models.wavlm.modeling_wavlm import WavLMAttention

from hfpatch.bugs._shared.modules import copy_of
from hfpatch.bugs.peft.adapters._merging import base_of
from hfpatch.patching.handle import Call, Patch

_PROJECTIONS = ("q_proj", "k_proj", "v_proj", "out_proj")
_LENGTH = 256  # in half precision, the answer to a unit vector is rounded away beside the bias


def apply(patch: Patch) -> None:
    patch.only_if(hasattr(WavLMAttention, "torch_multi_head_self_attention"), "its attention has been rewritten")

    @patch.wrap("transformers.models.wavlm.modeling_wavlm:WavLMAttention.torch_multi_head_self_attention")
    def attend(call: Call) -> Any:
        layers = call.self._modules
        adapted = {name: _as_adapted(layers[name]) for name in _PROJECTIONS if _is_ignored(layers.get(name))}
        if not adapted:
            return call.proceed()
        patch.fired()
        return call.proceed(self=copy_of(call.self, **adapted))


def _is_ignored(layer: Any) -> bool:
    is_adapter = type(layer).__module__.startswith("peft.") and getattr(layer, "merged", None) is False
    return is_adapter and not getattr(layer, "disable_adapters", False) and not layer.weight.is_meta


def _as_adapted(layer: Any) -> SimpleNamespace:
    """Its answers to scaled unit vectors and to zero give the weight and the bias, whatever the kind of adapter."""
    weight, bias, size = layer.weight, base_of(layer).bias, layer.weight.shape[1]
    rows = _LENGTH * torch.eye(size + 1, size, dtype=weight.dtype, device=weight.device)
    change = (layer(rows) - nn.functional.linear(rows, weight, bias)).to(weight.dtype)
    return SimpleNamespace(weight=weight + (change[:-1] - change[-1]).T / _LENGTH, bias=bias + change[-1])
