"""Corrects one rotary embedding. Every version derives cos and sin from inv_freq; the rest is a forward hook."""

from typing import Any, Callable

import torch

from hfpatch.bugs.transformers._version import RELEASE
from hfpatch.bugs.transformers.later_files._rope import (
    ignores_theta,
    is_computable,
    is_held_back,
    is_made_for_one_scaling,
    reads_any_scaling,
    scaling_of,
    theta_of,
    type_of,
)
from hfpatch.bugs.transformers.later_files.rope_follows_later_config import frequencies, hooks


def correct(module: Any, config: Any, report: Callable[[], object]) -> None:
    """`report` hears when that changes a result."""
    scaling = {} if is_made_for_one_scaling(module) else dict(scaling_of(config))
    kind = type_of(scaling)
    if not is_computable(kind, config) or not (_may_be_wrong(module, config, kind) or ignores_theta(config)):
        return
    if kind == "longrope":
        scaling.setdefault("original_max_position_embeddings", vars(config).get("original_max_position_embeddings"))
    width = module.dim if module.inv_freq is None else 2 * len(module.inv_freq)
    rope = frequencies.Rope(width, theta_of(config), config.max_position_embeddings, scaling)
    inv_freq = frequencies.inverse(rope).to("cpu" if module.inv_freq is None else module.inv_freq.device)
    gain = frequencies.attention_factor(rope)
    is_same = (
        module.inv_freq is not None
        and not inv_freq.is_meta
        and torch.allclose(inv_freq, module.inv_freq.float(), atol=0)
    )
    if not is_same or abs(gain - getattr(module, "attention_scaling", 1)) > 1e-6:
        report()
        module.inv_freq, module.base = inv_freq, rope.theta
        if reads_any_scaling(module):
            module.original_inv_freq, module.attention_scaling = inv_freq, gain
        _refill_tables(module)
        if gain != 1 and not reads_any_scaling(module):
            module.register_forward_hook(hooks.Amplified(gain))
    if kind in ("dynamic", "longrope"):
        module.register_forward_hook(hooks.ForLongTexts(rope, module, report))
        if reads_any_scaling(module):
            module.rope_type = "default"  # or it would switch by itself, at another length


def _may_be_wrong(module: Any, config: Any, kind: str) -> bool:
    if is_held_back(config) or not reads_any_scaling(module):
        return kind != "default"
    if kind == "longrope":  # only Phi-3 and its kin have that key where transformers 4 looks for it
        return "original_max_position_embeddings" not in vars(config)
    return kind == "yarn" and RELEASE < (4, 56)


def _refill_tables(module: Any) -> None:
    """The older modules keep cos and sin for each position, and compute them anew for a longer text."""
    table = {**vars(module), **module._buffers}.get("cos_cached")
    if table is not None:
        length, module.max_seq_len_cached = module.max_seq_len_cached, 0
        module.forward(table, seq_len=length)
