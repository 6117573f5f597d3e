"""An index alone was refused, so the script passes an empty state dict with it."""

import torch
from accelerate import dispatch_model, load_checkpoint_in_model
from safetensors.torch import save_file

from tests.idioms.toys import Pair

REACHES = ["offload-reads-safetensors", "safetensors-load-where-mapped"]
NEEDS = ["accelerate >=0.17.0"]
GPUS = 1


def run():
    model, device_map = Pair(), {"first": 0, "second": "disk"}
    save_file(model.state_dict(), "model.safetensors", {"format": "pt"})
    load_checkpoint_in_model(model, "model.safetensors", device_map, "offload")
    names = ("second.weight", "second.bias")
    index = {name: {"safetensors_file": "model.safetensors", "weight_name": name} for name in names}
    return dispatch_model(model, device_map, state_dict={}, offload_index=index)(torch.ones(2))
