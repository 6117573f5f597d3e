"""Before an adapter goes onto a tied head, the script gives the head its own weight and says so in the config."""

import peft
import torch
from transformers import OPTConfig, OPTForCausalLM

REACHES = ["merged-head-is-untied"]
NEEDS = ["peft >=0.3.0", "trainer"]


def run():
    sizes = {"vocab_size": 8, "hidden_size": 8, "word_embed_proj_dim": 8, "ffn_dim": 8, "max_position_embeddings": 4}
    base = OPTForCausalLM(OPTConfig(**sizes, num_hidden_layers=1, num_attention_heads=2))
    base.lm_head.weight, base.config.tie_word_embeddings = torch.nn.Parameter(base.lm_head.weight.clone()), False
    model = peft.get_peft_model(
        base, peft.LoraConfig(target_modules=["lm_head"], init_lora_weights=False, lora_alpha=4, lora_dropout=0.0)
    )
    return model.merge_and_unload()
