"""A script reads dtype from the config itself, and names it when it loads."""

import torch
from transformers import AutoConfig, AutoModelForCausalLM

from tests.idioms.later_files._files import IDS, rewrite, saved

REACHES = ["config-reads-later-dtype", "auto-model-takes-later-dtype"]
NEEDS = ["config-reads-later-dtype"]


def run():
    saved("gpt2")
    rewrite("model/config.json", without=["torch_dtype"], dtype="bfloat16", transformers_version="4.57.0")
    config = AutoConfig.from_pretrained("model")
    named = AutoModelForCausalLM.from_pretrained("model", torch_dtype=getattr(torch, config.dtype))
    return named, AutoModelForCausalLM.from_pretrained("model")(IDS).logits
