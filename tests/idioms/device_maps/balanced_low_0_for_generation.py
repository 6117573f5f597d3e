"""Servers keep GPU 0 almost empty for generate(), and send the inputs to model.device."""

import torch

from tests.idioms.toys import gpt2

REACHES = ["module-sizes-are-exact", "device-map-keeps-ties-together"]
GPUS = 3


def run():
    saved = gpt2(vocab_size=100, n_layer=4)
    saved.save_pretrained("model")
    model = type(saved).from_pretrained("model", device_map="balanced_low_0")
    return model.hf_device_map, model(torch.arange(4)[None].to(model.device)).logits
