"""The list of preloaded classes only worked for the modules in the map, so it names the whole block."""

import torch
from accelerate import dispatch_model
from torch import nn

from tests.idioms.toys import Pair

REACHES = ["preloaded-modules-may-be-nested", "offloaded-module-may-call-itself"]


def run():
    model = nn.Sequential(nn.Linear(2, 2), Pair())
    dispatch_model(model, {"0": "cpu", "1": "disk"}, "cpu", offload_dir="offload", preload_module_classes=["Pair"])
    return model(torch.ones(2))
