"""Saves a T5 whose last block is on the disk. Its encoder and decoder share one embedding layer."""

from __future__ import annotations

from pathlib import Path

import torch
from accelerate.utils import modeling
from transformers import T5Config, T5ForConditionalGeneration

from hfpatch.bugs._shared.probing.folders import folder
from hfpatch.bugs.transformers.device_maps._probing import placed

EXPECTED: dict[str, list[str]] = {"not_tensors": []}


def probe() -> object:
    if not hasattr(modeling, "get_state_dict_from_offload"):  # it cannot save offloaded weights yet
        return EXPECTED
    model = T5ForConditionalGeneration(T5Config(vocab_size=8, d_model=4, d_ff=4, d_kv=4, num_layers=1, num_heads=1))
    path, copy = folder(), folder()
    model.save_pretrained(path)
    device_map = dict.fromkeys(("shared", "encoder", "lm_head"), "cpu")
    device_map.update({f"decoder.{name}": "cpu" for name, _ in model.decoder.named_children()})
    placed(type(model), path, {**device_map, "decoder.block": "disk"}).save_pretrained(copy, safe_serialization=False)
    saved = {name: each for file in Path(copy).glob("*.bin") for name, each in torch.load(file).items()}
    return {"not_tensors": [name for name, each in saved.items() if not torch.is_tensor(each)]}
