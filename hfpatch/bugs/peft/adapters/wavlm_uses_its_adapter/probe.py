import peft
import torch
from transformers import WavLMConfig, WavLMModel

from hfpatch.bugs.peft._version import RELEASE

EXPECTED = {"as merged": True}


def tiny_wavlm() -> WavLMModel:
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
    convolutions = {"conv_dim": [8], "conv_stride": [2], "conv_kernel": [2], "num_conv_pos_embedding_groups": 2}
    return WavLMModel(WavLMConfig(**sizes, **convolutions, num_conv_pos_embeddings=4))


def probe() -> object:
    if RELEASE < (0, 3):  # it takes only models for text
        return EXPECTED
    config = peft.LoraConfig(r=2, lora_alpha=16, lora_dropout=0.0, target_modules=["q_proj", "v_proj"])
    model, audio = peft.get_peft_model(tiny_wavlm(), config).eval(), torch.randn(1, 16)
    for name, each in model.named_parameters():
        if "lora_B" in name:
            torch.nn.init.normal_(each)
    adapted = model(audio)[0]
    return {"as merged": torch.allclose(adapted, model.merge_and_unload()(audio)[0], atol=1e-4)}
