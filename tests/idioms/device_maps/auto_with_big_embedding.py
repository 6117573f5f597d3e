"""device_map="auto" and inputs on "cuda", for a model whose tied embedding outweighs its layers."""

import torch

from tests.idioms.toys import gpt2

REACHES = ["module-sizes-are-exact", "device-map-keeps-ties-together", "device-map-places-lone-tensors"]
NEEDS = ["transformers <4.45.0"]  # later ones tie first, and put it all on the last GPU by themselves
GPUS = 4
ALSO_ON = ["august2024"]


def run():
    saved = gpt2(vocab_size=500, n_layer=6)
    saved.save_pretrained("model")
    model = type(saved).from_pretrained("model", device_map="auto")
    return model.hf_device_map, model(torch.arange(4)[None].to("cuda")).logits
