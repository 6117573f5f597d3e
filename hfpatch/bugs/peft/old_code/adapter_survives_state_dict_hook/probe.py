"""Saves and loads the adapter of a model whose state_dict() has been narrowed to it."""

from __future__ import annotations

import peft
from transformers import OPTConfig, OPTForCausalLM

EXPECTED = {"saved": ["lora_A.weight", "lora_B.weight"], "loaded": True}


def probe() -> dict[str, object]:
    base = OPTForCausalLM(OPTConfig(vocab_size=8, hidden_size=4, ffn_dim=4, num_hidden_layers=1, num_attention_heads=1))
    config = peft.LoraConfig(
        r=1, lora_alpha=1, lora_dropout=0.0, target_modules=["q_proj", "v_proj"], task_type="CAUSAL_LM"
    )
    model = peft.get_peft_model(base, config)
    whole = model.state_dict
    model.state_dict = lambda: peft.get_peft_model_state_dict(model, whole())
    saved = sorted(key.partition("q_proj.")[2] for key in peft.get_peft_model_state_dict(model) if "q_proj" in key)
    peft.set_peft_model_state_dict(model, {key: each.new_ones(each.shape) for key, each in model.state_dict().items()})
    return {"saved": saved, "loaded": all(each.all() for key, each in model.named_parameters() if "lora_" in key)}
