"""A function that has gone, one that has moved, a class, and a method."""

from __future__ import annotations

import importlib

import torch
import transformers

from hfpatch.bugs.transformers.old_code._probing import gpt2

EXPECTED = {"torch_int_div": 3, "apply_chunking_to_forward": True, "AdamW": 0.9, "get_head_mask": [None]}


def probe() -> dict[str, object]:
    utils, modeling = (importlib.import_module(f"transformers.{each}_utils") for each in ("pytorch", "modeling"))
    weight, model = torch.nn.Parameter(torch.ones(1)), gpt2()
    if hasattr(transformers, "AdamW"):
        weight.grad = torch.ones(1)
        transformers.AdamW([weight], lr=0.1).step()
    return {
        "torch_int_div": hasattr(utils, "torch_int_div") and utils.torch_int_div(torch.tensor(7), 2).item(),
        "apply_chunking_to_forward": hasattr(modeling, "apply_chunking_to_forward"),
        "AdamW": round(weight.item(), 3),
        "get_head_mask": hasattr(model, "get_head_mask") and model.get_head_mask(None, 1),
    }
