"""Offloads a layer with the second of two hooks, and removes them."""

from accelerate import hooks
from torch import nn

EXPECTED = {"weight_on": "cpu"}


def probe() -> object:
    both = hooks.SequentialHook(
        hooks.AlignDevicesHook(io_same_device=True), hooks.AlignDevicesHook("cpu", offload=True)
    )
    layer = hooks.remove_hook_from_module(hooks.add_hook_to_module(nn.Linear(2, 2), both))
    return {"weight_on": str(layer.weight.device)}
