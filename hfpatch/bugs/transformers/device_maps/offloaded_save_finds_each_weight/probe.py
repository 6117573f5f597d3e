"""Saves a BART whose decoder is on the disk. The top module holds a bias."""

import torch
from transformers import BartConfig, BartForConditionalGeneration, modeling_utils

from hfpatch.bugs._shared.probing.folders import folder
from hfpatch.bugs.transformers.device_maps._probing import placed

EXPECTED = {"same weights": True}


def probe() -> object:
    if not hasattr(modeling_utils, "get_state_dict_from_offload"):  # it cannot save offloaded weights yet
        return EXPECTED
    sizes = {
        f"{part}_{name}": 1 for part in ("encoder", "decoder") for name in ("layers", "attention_heads", "ffn_dim")
    }
    model, path, copy = BartForConditionalGeneration(BartConfig(vocab_size=8, d_model=4, **sizes)), folder(), folder()
    model.save_pretrained(path)
    device_map = dict.fromkeys(("final_logits_bias", "model.shared", "model.encoder", "lm_head"), "cpu")
    device_map.update({f"model.decoder.{name}": "cpu" for name, _ in model.model.decoder.named_children()})
    placed(type(model), path, {**device_map, "model.decoder.layers": "disk"}).save_pretrained(copy)
    saved = type(model).from_pretrained(copy).state_dict()
    return {"same weights": all(torch.equal(each, saved[name]) for name, each in model.state_dict().items())}
