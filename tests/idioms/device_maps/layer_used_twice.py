"""A recurrent-depth model applies one block twice, and is dispatched with a hand-written map."""

import torch
from accelerate import dispatch_model
from torch import nn

REACHES = ["ties-include-shared-layers"]
NEEDS = ["accelerate >=0.18.0"]
GPUS = 2


def run():
    block = nn.Linear(2, 2)
    model = dispatch_model(nn.Sequential(nn.Sequential(block, block), nn.Linear(2, 2)), {"0": 0, "1": 1})
    return model, model(torch.ones(1, 2))
