"""skip_keys keeps a mask off the blocks' hooks, and a layer inside counts on its own hook to fetch it."""

import torch
from accelerate import dispatch_model
from torch import nn

REACHES = ["skip-keys-reach-submodules"]
NEEDS = ["skip-keys-reach-submodules"]
GPUS = 2


class Masked(nn.Linear):
    def forward(self, x, masks):
        return super().forward(x) * masks[0]


def run():
    model = nn.Sequential(nn.Linear(2, 2), nn.Sequential(Masked(2, 2)))
    dispatch_model(model, {"0": 0, "1": 1}, skip_keys="masks")
    return model[1][0](model[0](torch.ones(2)), masks=[torch.ones(2).to(0)])
