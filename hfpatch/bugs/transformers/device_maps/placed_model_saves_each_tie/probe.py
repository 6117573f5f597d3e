"""Saves a masked language model that has a device map. Its head shares a weight and a bias."""

import torch
from transformers import BertConfig, BertForMaskedLM

from hfpatch.bugs._shared.probing.folders import folder

EXPECTED = {"same weights": True}


def probe() -> object:
    config = BertConfig(vocab_size=8, hidden_size=4, intermediate_size=4, num_hidden_layers=1, num_attention_heads=1)
    model, path = BertForMaskedLM(config), folder()
    vars(model)["hf_device_map"] = {"": 0}  # all that from_pretrained(device_map=0) leaves behind
    model.save_pretrained(path)
    saved = BertForMaskedLM.from_pretrained(path).state_dict()
    return {"same weights": all(torch.equal(each, saved[name]) for name, each in model.state_dict().items())}
