"""GRPO scripts take mixed precision off for generation by putting `_original_forward` back themselves."""

import torch
from accelerate import Accelerator

from tests.idioms.toys import Net

REACHES = ["unwrap-restores-forward"]
NEEDS = ["accelerate >=0.20.0"]


def run():
    accelerator = Accelerator(mixed_precision="bf16")
    model, x = accelerator.prepare(Net().eval()), torch.ones(2, 1)
    mixed = model(x)
    bare = accelerator.unwrap_model(model)
    bare.forward = vars(bare).pop("_original_forward")
    return mixed, bare(x), accelerator.unwrap_model(bare, keep_fp32_wrapper=False)(x)
