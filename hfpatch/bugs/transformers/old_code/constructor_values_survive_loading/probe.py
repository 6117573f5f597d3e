"""A subclass adds a weight that the checkpoint lacks, and gives it a value in its constructor."""

from __future__ import annotations

import torch
from transformers import GPT2Config, GPT2LMHeadModel

from hfpatch.bugs.transformers.old_code._probing import gpt2, saved

EXPECTED = True


class WithTemperature(GPT2LMHeadModel):
    def __init__(self, config: GPT2Config) -> None:
        super().__init__(config)
        self.temperature = torch.nn.Parameter(torch.arange(64.0))


def probe() -> bool:
    return torch.equal(WithTemperature.from_pretrained(saved(gpt2())).temperature, torch.arange(64.0))
