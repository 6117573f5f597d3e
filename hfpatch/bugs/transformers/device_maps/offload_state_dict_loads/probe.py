"""Loads a model whose weights wait on the disk until the checkpoint has been read."""

import torch

from hfpatch.bugs.transformers.device_maps._probing import IDS, placed, saved_gpt2

EXPECTED = {"same_output": True}


def probe() -> object:
    model, path = saved_gpt2()
    loaded = placed(type(model), path, {"": "cpu"}, offload_state_dict=True)
    return {"same_output": torch.allclose(loaded(IDS).logits, model(IDS).logits)}
