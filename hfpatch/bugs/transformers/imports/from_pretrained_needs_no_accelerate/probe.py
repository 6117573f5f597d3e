"""Saves a model with tied weights and loads it."""

import tempfile

import torch
from transformers import GPT2Config, GPT2LMHeadModel

EXPECTED = {"same_output": True, "tied": True}


def probe() -> object:
    model = GPT2LMHeadModel(GPT2Config(vocab_size=8, n_positions=4, n_embd=4, n_layer=1, n_head=1)).eval()
    path, ids = tempfile.mkdtemp(), torch.tensor([[1, 2]])
    model.save_pretrained(path)
    loaded = GPT2LMHeadModel.from_pretrained(path)
    tied = loaded.lm_head.weight is loaded.transformer.wte.weight
    return {"same_output": torch.equal(loaded(ids).logits, model(ids).logits), "tied": tied}
