"""People put an adapter_model.safetensors beside the adapter_model.bin, so that version 5 finds one."""

import peft
import torch
from transformers import LlamaConfig, LlamaForCausalLM

REACHES = ["pickled-adapter-is-found"]
NEEDS = ["pickled-adapter-is-found"]


def run():
    config = LlamaConfig(vocab_size=8, hidden_size=8, intermediate_size=8, num_hidden_layers=1, num_attention_heads=2)
    lora = peft.LoraConfig(r=1, target_modules=["v_proj"], init_lora_weights=False)
    peft.get_peft_model(LlamaForCausalLM(config), lora).save_pretrained("adapter")
    torch.save({}, "adapter/adapter_model.bin")
    model = LlamaForCausalLM(config)
    model.load_adapter("adapter")
    return model
