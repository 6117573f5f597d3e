"""A script has removed the keys that its peft does not know, and folded rsLoRA into alpha."""

import peft
from transformers import AutoModelForCausalLM

from tests.idioms.later_files._files import IDS, rewrite, saved

REACHES = ["adapter-reads-later-config", "lossy-adapter-is-refused"]
NEEDS = ["peft"]


def run():
    saved("gpt_neox")
    config = peft.LoraConfig(r=4, lora_alpha=8, target_modules=["dense"], init_lora_weights=False)
    peft.get_peft_model(AutoModelForCausalLM.from_pretrained("model"), config).save_pretrained("adapter")
    rewrite("adapter/adapter_config.json", lora_alpha=16)
    return peft.PeftModel.from_pretrained(AutoModelForCausalLM.from_pretrained("model"), "adapter")(IDS).logits
