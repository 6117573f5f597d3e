"""Asks for bfloat16 with dtype=."""

import torch

from hfpatch.bugs.transformers.loading._probing import Model, saved

EXPECTED = "torch.bfloat16"


def probe() -> object:
    return str(Model.from_pretrained(saved(), dtype=torch.bfloat16).dtype)
