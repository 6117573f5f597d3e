"""A loader tries without an offload folder, and adds one if the error asks for it."""

import torch

from tests.idioms.toys import gpt2

REACHES = ["small-budget-is-explained", "from-pretrained-explains-budget"]


def run():
    model = gpt2(n_layer=3)
    model.save_pretrained("model", safe_serialization=False)
    options = {"device_map": "auto", "max_memory": {"cpu": 9000}}
    try:
        return type(model).from_pretrained("model", **options)
    except ValueError as error:
        if "offload_folder" not in str(error):
            raise
    loaded = type(model).from_pretrained("model", offload_folder="offload", **options)
    return dict(loaded.hf_device_map), loaded(torch.arange(4)[None]).logits
