"""Writes a float8 tensor to an offload folder, and reads it back."""

import torch
from accelerate.utils import offload

from hfpatch.bugs._shared.probing.folders import folder

EXPECTED = {"values": [0.5, -2.0], "same_dtype": True}


def probe() -> object:
    weight, path = torch.tensor([0.5, -2.0]).to(getattr(torch, "float8_e4m3fn", torch.float16)), folder()
    offload.offload_state_dict(path, {"weight": weight})
    found = offload.OffloadedWeightsLoader(save_folder=path)["weight"]
    return {"values": found.float().tolist(), "same_dtype": found.dtype == weight.dtype}
