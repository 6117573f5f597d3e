"""A script counts a state dict's bytes with accelerate's helper, and float8 by itself."""

import torch
from accelerate.utils import modeling

REACHES = ["float8-has-a-size"]


def run():
    def width(dtype):
        return 1 if "float8" in str(dtype) else modeling.dtype_byte_size(dtype)

    return [width(dtype) for dtype in (getattr(torch, "float8_e4m3fn", torch.int8), torch.bool, torch.bfloat16)]
