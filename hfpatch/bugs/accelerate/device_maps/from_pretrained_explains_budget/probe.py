"""Loads a small GPT-2 into a budget that is too small, without an offload folder, and reads the error."""

import os

from transformers import GPT2Config, GPT2Model

from hfpatch.bugs.accelerate._probe_checkpoints import saved

EXPECTED = {"unexplained_error": False}


def probe() -> object:
    config = GPT2Config(vocab_size=8, n_positions=2, n_embd=4, n_layer=2, n_head=1)
    path, message = os.path.dirname(saved(GPT2Model(config), "pytorch_model.bin")), ""
    config.save_pretrained(path)
    try:
        GPT2Model.from_pretrained(path, device_map="sequential", max_memory={"cpu": 1500})
    except ValueError as error:
        message = str(error)
    return {"unexplained_error": bool(message) and not ("module 'h" in message and " bytes more" in message)}
