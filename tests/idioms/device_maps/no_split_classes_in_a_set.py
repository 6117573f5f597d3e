"""A script collects its block classes in a set. On one GPU nobody notices that the planner ignores it."""

import torch
from accelerate import dispatch_model, infer_auto_device_map
from torch import nn

REACHES = ["no-split-classes-take-a-set"]
GPUS = 1


def run():
    model = nn.Sequential(*(nn.Sequential(nn.Linear(4, 4), nn.Linear(4, 4)) for _ in range(3)))
    plan = infer_auto_device_map(model, {0: 330, "cpu": 900}, no_split_module_classes={"Sequential"})
    return dict(plan), dispatch_model(model, plan)(torch.ones(4))
