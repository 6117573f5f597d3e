"""A layer has a hook that fetches its inputs, and one of the user's, and loses both again."""

import torch
from accelerate import hooks
from torch import nn

from tests.idioms.harness.calls import counted

REACHES = ["sequential-hooks-can-be-removed"]


class Logging(hooks.ModelHook):
    @counted
    def detach_hook(self, module):
        return module


def run():
    layer = hooks.add_hook_to_module(nn.Linear(2, 2), hooks.SequentialHook(hooks.AlignDevicesHook("cpu"), Logging()))
    return layer(torch.ones(2)), hooks.remove_hook_from_module(layer)
