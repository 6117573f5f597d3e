"""Without accelerate, a script puts the two missing names into transformers itself."""

import contextlib

import torch
from transformers import GPT2Config, GPT2Model, modeling_utils, utils

REACHES = ["from-pretrained-needs-no-accelerate"]
NEEDS = ["from-pretrained-needs-no-accelerate"]


def run():
    modeling_utils.init_empty_weights = contextlib.nullcontext
    modeling_utils.find_tied_parameters = lambda model: []
    GPT2Model(GPT2Config(vocab_size=8, n_positions=4, n_embd=4, n_layer=1, n_head=1)).save_pretrained("model")
    return utils.is_accelerate_available(), GPT2Model.from_pretrained("model")(torch.tensor([[1, 2]]))[0]
