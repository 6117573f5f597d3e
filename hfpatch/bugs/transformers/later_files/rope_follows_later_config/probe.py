"""Builds a model with YaRN, and reads the slowest frequency off the cosines of its rotary embedding."""

from __future__ import annotations

import math
from inspect import signature

import torch
from transformers import AutoConfig, AutoModel

from hfpatch.bugs.transformers.later_files._probing import NEOX, later_config

# Four times slower than without scaling, and amplified by 1 + ln(4) / 10.
EXPECTED = {"slowdown": 4.0, "gain": 1.139}


def probe() -> object:
    config = AutoConfig.from_pretrained(later_config(**NEOX, rotary_pct=0.25, rotary_emb_base=100))
    yarn = {"rope_type": "yarn", "factor": 4.0, "original_max_position_embeddings": 8}
    if hasattr(config, "rope_parameters"):
        config.rope_parameters.update(yarn)
    else:  # as config-reads-later-rope leaves it
        setattr(config, "later_rope_scaling" if hasattr(config, "_rope_scaling_validation") else "rope_scaling", yarn)
    rotary = next(each for each in AutoModel.from_config(config).modules() if hasattr(each, "inv_freq"))
    takes_positions = "position_ids" in signature(rotary.forward).parameters
    cos, sin = rotary(torch.ones(1, 2), torch.arange(2)[None]) if takes_positions else rotary(torch.ones(1), seq_len=2)
    x, y = (each.reshape(-1, 4)[1, -1].item() for each in (cos, sin))
    return {"slowdown": round(0.1 / math.atan2(y, x), 2), "gain": round(math.hypot(x, y), 3)}
