"""A loader tries a fast variant in bfloat16, and puts torch's default dtype back by hand before it falls back."""

import torch
from transformers import GPT2LMHeadModel

from tests.idioms.toys import gpt2

REACHES = ["failed-load-restores-dtype"]


class Fast(GPT2LMHeadModel):
    def __init__(self, config):
        raise ImportError("flash_attn is not installed")


def run():
    gpt2().save_pretrained("model")
    try:
        return Fast.from_pretrained("model", torch_dtype=torch.bfloat16)
    except ImportError:
        torch.set_default_dtype(torch.float32)
        return GPT2LMHeadModel.from_pretrained("model"), torch.get_default_dtype()
