"""The last step of a quantized from_pretrained. Its first steps ask for a GPU, so the model only carries its marks."""

from __future__ import annotations

import torch
from accelerate import dispatch_model
from transformers import GPT2Config, GPT2Model

EXPECTED = {"4bit": [1, 1, 4], "8bit": [1, 1, 4]}


def probe() -> dict[str, list[int]]:
    shapes = {}
    for width in EXPECTED:
        model = GPT2Model(GPT2Config(vocab_size=4, n_positions=4, n_embd=4, n_layer=1, n_head=1))
        vars(model).update({"is_quantized": True, "quantization_method": "bitsandbytes", f"is_loaded_in_{width}": True})
        shapes[width] = list(dispatch_model(model, {"": "cpu"})(torch.tensor([[0]]))[0].shape)
    return shapes
