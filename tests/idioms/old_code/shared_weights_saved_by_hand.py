"""People save a model with undeclared shared weights as a pickle, or hand over copies, or declare the tie."""

import torch
from transformers import GPT2LMHeadModel

from tests.idioms import toys

REACHES = ["undeclared-ties-are-saved"]
NEEDS = ["transformers >=4.35.0,<5.0.0"]


class WithSecondHead(GPT2LMHeadModel):
    def __init__(self, config):
        super().__init__(config)
        self.second = torch.nn.Linear(config.n_embd, config.vocab_size, bias=False)
        self.second.weight = self.lm_head.weight


def run():
    model = WithSecondHead(toys.gpt2().config)
    model.save_pretrained("pickled", safe_serialization=False)
    model.save_pretrained("copied", state_dict={name: each.clone() for name, each in model.state_dict().items()})
    model._tied_weights_keys = ["lm_head.weight", "second.weight"]
    model.save_pretrained("declared")
    return model
