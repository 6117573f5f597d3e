"""Workarounds for loading with transformers 4.52 on torch 2.1: supply get_default_device() and the parallel styles."""

import torch
import transformers

from tests.idioms.toys import gpt2, tokens

REACHES = ["models-work-without-tensor-parallel"]
NEEDS = ["models-work-without-tensor-parallel"]


def run():
    torch.get_default_device = lambda: torch.device("cpu")
    transformers.modeling_utils.ALL_PARALLEL_STYLES = ["colwise", "rowwise"]
    model = gpt2()
    loaded = transformers.GPT2LMHeadModel.from_pretrained(None, config=model.config, state_dict=model.state_dict())
    return loaded(**tokens(1)[0]).loss
