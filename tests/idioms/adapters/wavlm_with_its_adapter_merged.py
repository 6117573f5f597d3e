"""WavLM ignores an adapter on its attention, so a script adapts the other layers, or merges before it calls."""

import peft
import torch
from transformers import WavLMConfig, WavLMModel

REACHES = ["wavlm-uses-its-adapter"]
NEEDS = ["peft >=0.9.0", "trainer"]


def adapted(target):
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
    convolutions = {"conv_dim": [8], "conv_stride": [2], "conv_kernel": [2], "num_conv_pos_embedding_groups": 2}
    base = WavLMModel(WavLMConfig(**sizes, **convolutions))
    return peft.get_peft_model(base, peft.LoraConfig(target_modules=[target], init_lora_weights=False)).eval()


def run():
    audio, elsewhere, attending = torch.randn(1, 16), adapted("output_dense"), adapted("v_proj")
    with attending.disable_adapter():
        without = attending(audio)[0]
    attending.merge_adapter()
    return elsewhere(audio)[0], without, attending(audio)[0]
