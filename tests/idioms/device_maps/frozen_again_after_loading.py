"""A table that the constructor freezes comes out of init_empty_weights() trainable, so the script freezes it again."""

import torch
from accelerate import init_empty_weights, load_checkpoint_in_model
from torch import nn

from tests.idioms.toys import adamw

REACHES = ["empty-weights-stay-frozen"]


def build():
    return nn.Sequential(nn.Embedding.from_pretrained(torch.ones(3, 2)), nn.Linear(2, 1))


def run():
    torch.save(build().state_dict(), "weights.bin")
    with init_empty_weights():
        model = build()
    load_checkpoint_in_model(model, "weights.bin", {"": "cpu"})
    model[0].requires_grad_(False)
    optimizer = adamw(model)
    model(torch.arange(3)).sum().backward()
    optimizer.step()
    optimizer.load_state_dict(optimizer.state_dict())
    return model, optimizer.state_dict()
