"""The usual life of a LoRA, on a model in memory with tied embeddings, and with a whole module beside it."""

import peft
import torch
from transformers import OPTConfig, OPTForCausalLM

REACHES = [
    "adapter-loads-on-disk-offload",
    "adapter-merges-into-offloaded",
    "adapter-merges-once",
    "adapter-saves-its-biases",
    "merged-head-is-untied",
    "saved-module-leaves-its-original",
]
NEEDS = ["peft >=0.3.0", "trainer"]


def run():
    sizes = {"vocab_size": 8, "hidden_size": 8, "word_embed_proj_dim": 8, "ffn_dim": 8, "max_position_embeddings": 4}
    OPTForCausalLM(OPTConfig(**sizes, num_hidden_layers=1, num_attention_heads=2)).save_pretrained("base")
    settings = {"r": 2, "lora_alpha": 4, "lora_dropout": 0.0, "bias": "all", "modules_to_save": ["fc1"]}
    config = peft.LoraConfig(task_type="CAUSAL_LM", target_modules=["v_proj"], **settings)
    model = peft.get_peft_model(OPTForCausalLM.from_pretrained("base"), config)
    trained = [name for name, each in model.named_parameters() if each.requires_grad]
    for name in trained:
        model.get_parameter(name).data += 0.1
    model.save_pretrained("adapter")
    merged = peft.PeftModel.from_pretrained(OPTForCausalLM.from_pretrained("base"), "adapter").merge_and_unload()
    merged.save_pretrained("merged")
    return [
        trained,
        merged.lm_head.weight is merged.get_input_embeddings().weight,
        merged(torch.tensor([[2, 3]])).logits,
    ]
