"""A folder and a missing map were refused, so the script names the file and sets offload_state_dict."""

import os

import torch
from accelerate import load_checkpoint_and_dispatch

from tests.idioms.toys import Net

REACHES = [
    "checkpoint-folder-needs-no-index",
    "load-and-dispatch-needs-no-map",
    "given-device-map-is-not-balanced",
    "gpu-checkpoint-loads-without-gpu",
]


def run():
    os.mkdir("model")
    torch.save(Net().state_dict(), "model/pytorch_model.bin")
    return load_checkpoint_and_dispatch(Net(), "model/pytorch_model.bin", offload_state_dict=False)
