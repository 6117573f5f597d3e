"""The adapter's weights, from a model whose state_dict() has been narrowed to them."""

from __future__ import annotations

import peft
import torch
from transformers import GPT2Config, GPT2LMHeadModel

EXPECTED = ["lora_A.weight", "lora_B.weight"]


def probe() -> list[str]:
    base = GPT2LMHeadModel(GPT2Config(vocab_size=8, n_positions=4, n_embd=4, n_layer=1, n_head=1))
    base.transformer.extra = torch.nn.Linear(4, 4)
    config = peft.LoraConfig(r=1, lora_alpha=1, lora_dropout=0.0, target_modules=["extra"], task_type="CAUSAL_LM")
    model = peft.get_peft_model(base, config)
    whole = model.state_dict
    model.state_dict = lambda: peft.get_peft_model_state_dict(model, whole())
    return sorted(key.partition("extra.")[2] for key in peft.get_peft_model_state_dict(model))
