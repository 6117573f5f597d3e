"""The last step of a quantized from_pretrained. Its first steps ask for a GPU, so the model only carries its marks."""

from __future__ import annotations

import importlib.util

import torch
from accelerate import dispatch_model
from transformers import GPT2Config, GPT2Model

EXPECTED = [[1, 1, 4]] * 3


def probe() -> list[list[int]]:
    marks = [{"is_loaded_in_4bit": True}, {"is_loaded_in_8bit": True}]
    # Since it has quantizers, transformers marks the width only after this step.
    marks.append({} if importlib.util.find_spec("transformers.quantizers") else marks[0])
    shapes = []
    for width in marks:
        model = GPT2Model(GPT2Config(vocab_size=4, n_positions=4, n_embd=4, n_layer=1, n_head=1))
        vars(model).update({"is_quantized": True, "quantization_method": "bitsandbytes", **width})
        shapes.append(list(dispatch_model(model, {"": "cpu"})(torch.tensor([[0]]))[0].shape))
    return shapes
