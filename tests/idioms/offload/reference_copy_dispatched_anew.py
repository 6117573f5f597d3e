"""A copy of a dispatched model uses the original's weights, so RLHF scripts unhook the copy and dispatch it again."""

import copy

import torch
from accelerate import dispatch_model
from accelerate.hooks import remove_hook_from_module
from torch import nn

REACHES = ["hooked-copy-uses-own-weights", "remove-hooks-restores-to"]
GPUS = 2


def run():
    places = {"0": 0, "1": 1}
    policy = dispatch_model(nn.Sequential(nn.Linear(2, 2), nn.Linear(2, 2)), dict(places))
    reference = copy.deepcopy(policy)
    for module in reference.modules():
        remove_hook_from_module(module)
    reference = dispatch_model(reference, dict(places))
    policy[1].weight.data.mul_(2)
    return policy(torch.ones(1, 2)), reference(torch.ones(1, 2))
