"""Loads a CLIPTextModel's adapter whose names lack text_model., as with transformers 5.6."""

import peft
import torch
from transformers import CLIPTextConfig, CLIPTextModel

EXPECTED = {"loaded": True}


def probe() -> object:
    sizes = {"hidden_size": 4, "intermediate_size": 4, "num_hidden_layers": 1, "num_attention_heads": 1}
    base = CLIPTextModel(CLIPTextConfig(**sizes, vocab_size=4, bos_token_id=0, eos_token_id=2))
    model = peft.PeftModel(base, peft.LoraConfig(r=1, lora_alpha=1, lora_dropout=0.0, target_modules=["q_proj"]))
    saved = {"base_model.model.encoder.layers.0.self_attn.q_proj.lora_B.weight": torch.ones(4, 1)}
    peft.set_peft_model_state_dict(model, saved)
    return {"loaded": all(bool(each.all()) for name, each in model.named_parameters() if "lora_B" in name)}
