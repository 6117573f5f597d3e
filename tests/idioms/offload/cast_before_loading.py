"""dtype= did not reach offloaded weights, so the script casts the model before the load."""

import torch
from accelerate import load_checkpoint_in_model

from tests.idioms.toys import Net

REACHES = ["offloaded-weights-take-dtype", "offload-state-dict-takes-bfloat16"]


def run():
    torch.save(Net().half().state_dict(), "weights.bin")
    model = Net().half()
    load_checkpoint_in_model(model, "weights.bin", {"": "cpu"}, dtype=torch.float16, offload_state_dict=True)
    return model
