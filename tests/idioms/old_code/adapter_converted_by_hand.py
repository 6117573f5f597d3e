"""People put an adapter_model.safetensors beside the adapter_model.bin, so that version 5 finds one."""

import peft
import torch

from tests.idioms import toys

REACHES = ["pickled-adapter-is-found"]
NEEDS = ["pickled-adapter-is-found", "not load-adapter-finds-any-backbone"]


def run():
    config = peft.LoraConfig(r=1, target_modules=["c_attn"], fan_in_fan_out=True, init_lora_weights=False)
    peft.get_peft_model(toys.gpt2(), config).save_pretrained("adapter")
    torch.save({}, "adapter/adapter_model.bin")
    model = toys.gpt2()
    model.load_adapter("adapter")
    return model
