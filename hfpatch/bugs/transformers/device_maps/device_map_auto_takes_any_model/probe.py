"""Loads a classifier with a device map that is planned for the CPU."""

import torch
from transformers import DistilBertConfig, DistilBertForSequenceClassification

from hfpatch.bugs._shared.probing.folders import folder

EXPECTED = {"same_output": True}


def probe() -> object:
    config = DistilBertConfig(vocab_size=8, dim=4, hidden_dim=4, n_layers=2, n_heads=1, max_position_embeddings=4)
    model, path, ids = DistilBertForSequenceClassification(config).eval(), folder(), torch.tensor([[1, 2]])
    model.save_pretrained(path)
    placed = type(model).from_pretrained(path, device_map="sequential", max_memory={"cpu": 10**6})
    return {"same_output": torch.allclose(placed(ids).logits, model(ids).logits)}
