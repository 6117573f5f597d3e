"""load_adapter() on a model whose body is named `model`, where it has always worked."""

import peft
import torch
from transformers import LlamaConfig, LlamaForCausalLM

REACHES = ["load-adapter-finds-any-backbone"]
NEEDS = ["load-adapter-finds-any-backbone"]


def run():
    config = LlamaConfig(vocab_size=8, hidden_size=8, intermediate_size=8, num_hidden_layers=1, num_attention_heads=2)
    LlamaForCausalLM(config).save_pretrained("base")
    lora = peft.LoraConfig(target_modules=["v_proj"], init_lora_weights=False)
    peft.get_peft_model(LlamaForCausalLM.from_pretrained("base"), lora).save_pretrained("adapter")
    model = LlamaForCausalLM.from_pretrained("base")
    model.load_adapter("adapter")
    return model(torch.tensor([[2, 3]])).logits
