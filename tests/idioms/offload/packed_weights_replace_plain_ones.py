"""GPTQ loaders put packed tensors of another shape in place of a layer's own."""

import torch
from accelerate import load_checkpoint_in_model
from torch import nn

REACHES = ["set-tensor-checks-shape"]
NEEDS = ["accelerate <0.22.0"]
MAY_HEAR = ["set-tensor-checks-shape"]


def run():
    layer = nn.Module()
    layer.register_buffer("qweight", torch.zeros(8, 8, dtype=torch.int32))
    torch.save({"qweight": torch.ones(1, 8, dtype=torch.int32)}, "packed.bin")
    load_checkpoint_in_model(layer, "packed.bin", {"": "cpu"})
    return layer
