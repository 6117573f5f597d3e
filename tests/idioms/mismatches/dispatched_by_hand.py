"""Where from_pretrained(device_map=...) does not fit the installed accelerate, scripts call dispatch_model()."""

import torch
from accelerate import dispatch_model

from tests.idioms.toys import Net

REACHES = ["dispatch-takes-offload-index", "quantized-model-is-dispatched"]


def run():
    device_map = {"body": "cpu", "drop": "cpu", "head": "disk"}
    model = dispatch_model(Net().eval(), device_map, main_device="cpu", offload_dir="offload")
    with torch.no_grad():
        return model(torch.ones(2, 1)), model
