"""Lets a load in float16 fail, and asks torch for its default dtype."""

import torch

from hfpatch.bugs.transformers.loading._probing import Config, Model, saved

EXPECTED = "torch.float32"


def probe() -> object:
    try:
        Model.from_pretrained(saved(), config=Config(broken=True), torch_dtype=torch.float16)
    except ValueError as error:
        if "a mistake in the config" not in str(error):
            raise
        return str(torch.get_default_dtype())
    raise RuntimeError("the load did not fail")
