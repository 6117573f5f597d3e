"""Corrects one rotary embedding. Every version derives cos and sin from inv_freq; the rest is a forward hook."""

from __future__ import annotations

import functools
from typing import Any

import torch

from hfpatch.bugs.transformers.later_files._rope import (
    COMPUTABLE,
    ignores_theta,
    is_held_back,
    is_made_for_one_scaling,
    reads_any_scaling,
    scaling_of,
    theta_of,
    type_of,
)
from hfpatch.bugs.transformers.later_files.rope_follows_later_config import frequencies


def correct(module: Any, config: Any) -> bool:
    """Returns whether it was wrong."""
    scaling = {} if is_made_for_one_scaling(module) else scaling_of(config)
    kind = type_of(scaling)
    is_right = kind != "yarn" and not is_held_back(config) if reads_any_scaling(module) else kind == "default"
    if kind not in COMPUTABLE or (is_right and not ignores_theta(config)):
        return False
    width = module.dim if module.inv_freq is None else 2 * len(module.inv_freq)
    rope = frequencies.Rope(width, theta_of(config), config.max_position_embeddings, scaling)
    inv_freq = frequencies.inverse(rope).to("cpu" if module.inv_freq is None else module.inv_freq.device)
    gain = frequencies.attention_factor(rope)
    if reads_any_scaling(module):
        is_same = not inv_freq.is_meta and torch.allclose(inv_freq, module.inv_freq.float(), atol=0)
        if is_same and abs(gain - module.attention_scaling) < 1e-6 and kind != "dynamic":
            return False
        module.original_inv_freq, module.attention_scaling = inv_freq, gain
    elif gain != 1:
        module.register_forward_hook(functools.partial(_amplified, gain))
    if kind == "dynamic":
        module.register_forward_hook(functools.partial(_stretched, rope._replace(scaling=dict(scaling))))
    module.inv_freq, module.base = inv_freq, rope.theta
    _refill_tables(module)
    return True


def _refill_tables(module: Any) -> None:
    """The older modules keep cos and sin for each position, and compute them anew for a longer text."""
    table = {**vars(module), **module._buffers}.get("cos_cached")
    if table is not None:
        length, module.max_seq_len_cached = module.max_seq_len_cached, 0
        module.forward(table, seq_len=length)


def _amplified(gain: float, module: Any, inputs: Any, output: Any) -> Any:
    return tuple(each * gain for each in output)


def _stretched(rope: frequencies.Rope, module: Any, inputs: Any, output: Any) -> Any:
    """The base grows with a text that is longer than those of training."""
    cos = output[0]
    has_positions = len(inputs) > 1 and torch.is_tensor(inputs[1]) and inputs[1].dim() > 0
    positions = inputs[1] if has_positions else torch.arange(cos.shape[-2], device=cos.device)
    length = int(positions.max()) + 1
    if length <= rope.longest:
        return output
    angles = positions[..., None].float() * frequencies.stretched(rope, length).to(cos.device)
    is_interleaved = type(module).__name__.startswith("Cohere")
    angles = (angles.repeat_interleave(2, -1) if is_interleaved else torch.cat((angles, angles), -1)).view(cos.shape)
    return angles.cos().to(cos.dtype), angles.sin().to(cos.dtype)
