"""The map lacked the model's own buffer, so the script puts it beside the last layer, which uses it."""

import torch
from accelerate import dispatch_model, infer_auto_device_map
from torch import nn

REACHES = ["device-map-covers-root-buffers"]
NEEDS = ["accelerate <0.14.0"]
GPUS = 2


def run():
    model = nn.Sequential(*(nn.Linear(4, 4) for _ in range(3)))
    model.register_buffer("final_bias", torch.ones(4))
    plan = infer_auto_device_map(model, {0: 200, 1: 900})
    plan["final_bias"] = plan["2"]
    return plan, dispatch_model(model, plan)(torch.ones(4))
