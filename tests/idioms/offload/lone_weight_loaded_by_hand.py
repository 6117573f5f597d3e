"""No hook loads a parameter that is mapped to the disk by itself, so a script gives it a value before the dispatch."""

import torch
from accelerate import dispatch_model
from accelerate.utils import offload_state_dict
from torch import nn

REACHES = ["lone-weight-leaves-the-disk"]
NEEDS = ["accelerate >=0.21.0"]


class Biased(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.last, self.bias = nn.Linear(2, 2), nn.Linear(2, 2), nn.Parameter(torch.ones(2))

    def forward(self, x):
        return self.last(self.first(x)) + self.bias


def run():
    model = Biased()
    offload_state_dict("offload", model.state_dict())
    model.bias = nn.Parameter(torch.full((2,), 3.0))  # not the one in the folder
    dispatch_model(model, {"first": "cpu", "last": "disk", "bias": "disk"}, main_device="cpu", offload_dir="offload")
    return model(torch.ones(2)), model.bias
