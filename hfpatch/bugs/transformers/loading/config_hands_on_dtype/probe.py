"""Reads a config of a later release with dtype=, as the auto classes do."""

import torch
from transformers import PretrainedConfig

EXPECTED = "torch.float16"


def probe() -> object:
    config, unused = PretrainedConfig.from_dict({"dtype": "float32"}, return_unused_kwargs=True, dtype=torch.float16)
    return str(unused.get("dtype", config.dtype))
