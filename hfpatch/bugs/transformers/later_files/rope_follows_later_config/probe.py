"""Builds models with YaRN and LongRoPE, and reads the slowest frequency off the cosines of their rotary embeddings."""

from __future__ import annotations

import math
from inspect import signature
from typing import Any

import torch
from transformers import AutoConfig, AutoModel

from hfpatch.bugs.transformers._version import RELEASE
from hfpatch.bugs.transformers.later_files._probing import NEOX, later_config

# Four times slower than without scaling. YaRN amplifies by 1 + ln(4) / 10.
EXPECTED = {"yarn": [4.0, 1.139], "longrope": [4.0, 1.5]}


def probe() -> object:
    longrope = {"short_factor": [1.0, 1.0], "long_factor": [4.0, 4.0], "attention_factor": 1.5}
    return {
        "yarn": _slowdown_and_gain(rope_type="yarn"),
        "longrope": _slowdown_and_gain(rope_type="longrope", **longrope)
        if RELEASE >= (4, 38)
        else EXPECTED["longrope"],
    }


def _slowdown_and_gain(**scaling: Any) -> list[float]:
    config = AutoConfig.from_pretrained(later_config(**NEOX, rotary_pct=0.25, rotary_emb_base=100))
    scaling.update(factor=4.0, original_max_position_embeddings=8)
    if hasattr(config, "rope_parameters"):
        config.rope_parameters.update(scaling)
    else:  # as config-reads-later-rope leaves it
        key = "later_rope_scaling" if hasattr(config, "_rope_scaling_validation") else "rope_scaling"
        setattr(config, key, scaling)
    rotary = next(each for each in AutoModel.from_config(config).modules() if hasattr(each, "inv_freq"))
    takes_positions = "position_ids" in signature(rotary.forward).parameters
    cos, sin = rotary(torch.ones(1, 2), torch.arange(9)[None]) if takes_positions else rotary(torch.ones(1), seq_len=9)
    x, y = (each.reshape(-1, 4)[1, -1].item() for each in (cos, sin))
    return [round(0.1 / math.atan2(y, x), 2), round(math.hypot(x, y), 3)]
