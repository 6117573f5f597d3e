"""A CPU budget that was lowered until the model just loaded, and no offload folder. The causal masks exceed it."""

import torch

from tests.idioms.toys import gpt2

REACHES = ["module-sizes-are-exact"]
MAY_HEAR = ["module-sizes-are-exact"]


def run():
    saved = gpt2(n_positions=256, n_layer=2)
    saved.save_pretrained("model", safe_serialization=False)
    mask = saved.transformer.h[0].attn.bias
    counted = mask.numel() // 8 if mask.dtype == torch.bool else mask.numel()
    model = type(saved).from_pretrained("model", device_map="auto", max_memory={"cpu": 3 * counted + 30_000})
    return model.hf_device_map, model(torch.arange(4)[None]).logits
