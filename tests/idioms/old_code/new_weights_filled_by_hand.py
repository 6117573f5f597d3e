"""People give a new weight its value in _init_weights() or after loading, since the constructor's is lost."""

import torch
from torch import nn
from transformers import GPT2Model

from tests.idioms import toys
from tests.idioms.harness.calls import count

REACHES = ["constructor-values-survive-loading"]
NEEDS = ["transformers >=4.36.0"]


class Scorer(GPT2Model):
    def __init__(self, config):
        super().__init__(config)
        count("constructor")
        self.head, self.queries = nn.Linear(config.n_embd, 2), nn.Parameter(torch.randn(3, config.n_embd))
        self.register_buffer("steps", torch.arange(3), persistent=False)
        self.post_init()

    def _init_weights(self, module):
        count("_init_weights")
        super()._init_weights(module)
        if module is self:
            nn.init.normal_(self.queries)
            self.steps.copy_(torch.arange(3))


def run():
    toys.gpt2().transformer.save_pretrained("base")
    return Scorer.from_pretrained("base")
