"""A script puts text_model. back into the names of a later adapter's weights."""

import torch
from transformers import CLIPTextConfig, CLIPTextModel

from tests.idioms.later_files._files import SIZES

REACHES = ["adapter-takes-later-names"]
NEEDS = ["peft >=0.3.0"]


def run():
    import peft

    base = CLIPTextModel(CLIPTextConfig(**SIZES, bos_token_id=1, eos_token_id=2))
    model = peft.get_peft_model(base, peft.LoraConfig(r=1, lora_alpha=1, lora_dropout=0.0, target_modules=["q_proj"]))
    saved = {"base_model.model.encoder.layers.0.self_attn.q_proj.lora_B.weight": torch.ones(8, 1)}
    peft.set_peft_model_state_dict(model, {key.replace("encoder", "text_model.encoder"): saved[key] for key in saved})
    return model
