import os

import torch
from transformers import GPT2Config, GPT2LMHeadModel

from hfpatch.bugs._shared.probing.folders import folder

EXPECTED = {"same weight": True}


def probe() -> object:
    os.environ["SAFETENSORS_FAST_GPU"] = "1"  # or accelerate 0.20 logs that it sets this, which fails without a state
    model = GPT2LMHeadModel(GPT2Config(vocab_size=8, n_embd=8, n_layer=1, n_head=2))
    model.save_pretrained(saved := folder())
    places = {**{f"transformer.{each}": "cpu" for each in ("wpe", "drop", "h", "ln_f")}, "transformer.wte": "disk"}
    loaded = GPT2LMHeadModel.from_pretrained(saved, device_map={**places, "lm_head": "disk"}, offload_folder=folder())
    weights = loaded.lm_head._hf_hook.weights_map if loaded.lm_head.weight.is_meta else loaded.lm_head.state_dict()
    return {"same weight": torch.equal(weights["weight"], model.lm_head.weight)}
