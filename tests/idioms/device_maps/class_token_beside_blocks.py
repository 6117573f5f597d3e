"""A vision model keeps its class token and a table beside its blocks, and is planned with its own weights."""

import torch
from accelerate import dispatch_model, infer_auto_device_map
from torch import nn

REACHES = ["device-map-places-lone-tensors"]
MAY_HEAR = ["dispatch-places-root-weights"]  # the token does stay on the CPU
GPUS = 2


class Vision(nn.Module):
    def __init__(self):
        super().__init__()
        self.token = nn.Parameter(torch.ones(8))
        self.blocks = nn.Sequential(*(nn.Linear(8, 8) for _ in range(4)))

    def forward(self, x):
        return self.blocks(x + self.token.to(x.device))


def run():
    model = Vision()
    places = infer_auto_device_map(model, {0: 1000, 1: 9000})
    return places, vars(model.token), dispatch_model(model, places)(torch.ones(1, 8, device=0))
