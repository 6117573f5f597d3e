"""To save RAM, a model is loaded in bfloat16 with offload_state_dict, and its position ids are rebuilt afterwards."""

import torch
from accelerate import load_checkpoint_in_model
from torch import nn

REACHES = ["offload-dtype-spares-integers"]
NEEDS = ["not offloaded-weights-take-dtype"]


def run():
    model = nn.Linear(2, 2)
    model.register_buffer("position_ids", torch.arange(300))
    torch.save(model.state_dict(), "weights.bin")
    load_checkpoint_in_model(model, "weights.bin", {"": "cpu"}, dtype=torch.bfloat16, offload_state_dict=True)
    model.position_ids = torch.arange(300)
    return model
