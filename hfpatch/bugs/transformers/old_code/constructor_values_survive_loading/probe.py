"""A subclass adds two weights that the checkpoint lacks, and gives them values in its constructor."""

import torch
from transformers import GPT2Config, GPT2LMHeadModel

from hfpatch.bugs.transformers.old_code._probing import gpt2, saved

EXPECTED = True


class WithTemperature(GPT2LMHeadModel):
    def __init__(self, config: GPT2Config) -> None:
        super().__init__(config)
        self.temperature = torch.nn.Parameter(torch.arange(64.0))
        self.gain = torch.nn.Parameter(torch.empty(64))
        torch.nn.init.constant_(self.gain, 0.375)


def probe() -> bool:
    model = WithTemperature.from_pretrained(saved(gpt2()))
    return torch.equal(model.temperature, torch.arange(64.0)) and bool((model.gain == 0.375).all())
