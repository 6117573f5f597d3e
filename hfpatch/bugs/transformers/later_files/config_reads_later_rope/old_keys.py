"""The keys under which transformers 4 has what transformers 5 puts into rope_parameters."""

from __future__ import annotations

from typing import Any

from hfpatch.bugs.transformers.later_files._rope import type_of

_NEOX = {"rope_theta": "rotary_emb_base", "partial_rotary_factor": "rotary_pct"}
_MODERNBERT = {"rope_theta": "global_rope_theta", "local_theta": "local_rope_theta"}
_NAMES = {
    "gpt_neox": _NEOX,
    "gpt_neox_japanese": _NEOX,
    "modernbert": _MODERNBERT,
    "modernbert-decoder": _MODERNBERT,
    "gemma3_text": {"local_theta": "rope_local_base_freq"},
    "gemma3n_text": {"local_theta": "rope_local_base_freq"},
}
_UNSCALED = ("default", "axial")
_NEED_SCALING = ("mllama_text_model", "qwen3_vl_text", "qwen3_vl_moe_text", "qwen3_omni_moe_text")  # even the default


def old_keys(section: dict[str, Any]) -> dict[str, Any]:
    given, names = section["rope_parameters"], _NAMES.get(section.get("model_type", ""), {})
    is_per_layer = any(isinstance(value, dict) for value in given.values())
    rope = dict((given.get("full_attention") or {}) if is_per_layer else given)
    found = {key: rope.pop(key) for key in ("rope_theta", "partial_rotary_factor") if key in rope}
    if is_per_layer and "local_theta" in names:
        found["local_theta"] = (given.get("sliding_attention") or {}).get("rope_theta")
    if (
        type_of(rope) not in _UNSCALED
        or rope.keys() - {"rope_type", "type"}
        or section.get("model_type") in _NEED_SCALING
    ):
        found["rope_scaling"] = rope
    return {names.get(key, key): value for key, value in found.items() if value is not None}
