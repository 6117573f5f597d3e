"""The adapter's weights, from a model whose state_dict() has been narrowed to them."""

from __future__ import annotations

import peft
from transformers import OPTConfig, OPTForCausalLM

EXPECTED = ["lora_A.weight", "lora_B.weight"]


def probe() -> list[str]:
    base = OPTForCausalLM(OPTConfig(vocab_size=8, hidden_size=4, ffn_dim=4, num_hidden_layers=1, num_attention_heads=1))
    config = peft.LoraConfig(
        r=1, lora_alpha=1, lora_dropout=0.0, target_modules=["q_proj", "v_proj"], task_type="CAUSAL_LM"
    )
    model = peft.get_peft_model(base, config)
    whole = model.state_dict
    model.state_dict = lambda: peft.get_peft_model_state_dict(model, whole())
    return sorted(key.partition("q_proj.")[2] for key in peft.get_peft_model_state_dict(model) if "q_proj" in key)
