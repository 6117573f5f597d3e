"""Scripts turn the dtype's name into a dtype, and one device into a map, since from_pretrained() takes neither."""

import torch

from tests.idioms.toys import gpt2

REACHES = ["torch-dtype-takes-names", "device-map-takes-one-device"]
GPUS = 2


def run():
    saved = gpt2()
    saved.save_pretrained("model")
    dtypes = [name if name == "auto" else getattr(torch, name) for name in ("auto", "bfloat16")]
    return [type(saved).from_pretrained("model", torch_dtype=each, device_map={"": 1}) for each in dtypes]
