"""A script for GPUs asks for float16. On a laptop the model lands on the CPU and the disk, and runs in float32."""

import torch
from accelerate import load_checkpoint_and_dispatch

from tests.idioms.toys import Pair

REACHES = ["offloaded-weights-take-dtype"]
NEEDS = ["offloaded-weights-take-dtype"]
MAY_HEAR = ["offloaded-weights-take-dtype"]


def run():
    torch.save(Pair().state_dict(), "weights.bin")
    device_map = {"first": "cpu", "second": "disk"}
    model = load_checkpoint_and_dispatch(Pair(), "weights.bin", device_map, offload_folder="off", dtype=torch.float16)
    return model(torch.ones(2))
