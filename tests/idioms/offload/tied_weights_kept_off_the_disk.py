"""Tied weights on the disk gave garbage, so the map keeps them on the GPU, and the script ties them again."""

import torch
from accelerate import dispatch_model

from tests.idioms.toys import gpt2

REACHES = ["tied-weights-go-to-disk", "dispatch-shares-tied-weights"]
GPUS = 1


def run():
    model = gpt2(n_layer=2).eval()
    names = ["lm_head", *(f"transformer.{name}" for name in ("wte", "wpe", "drop", "h.0", "ln_f"))]
    dispatch_model(model, {**dict.fromkeys(names, 0), "transformer.h.1": "disk"}, offload_dir="offload")
    model.tie_weights()
    return model(torch.arange(4)[None]).logits
