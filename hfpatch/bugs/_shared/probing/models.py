"""Shared by the probes. Where a bug needs a second device, `meta` stands in for the accelerator's GPU."""

from __future__ import annotations

from typing import Any

import accelerate.state
import torch
from accelerate import Accelerator, dispatch_model
from accelerate.hooks import AlignDevicesHook, add_hook_to_module
from torch import nn

from hfpatch.bugs._shared.probing.folders import folder

MAIN_GPU = torch.device("meta")


class Pair(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(2, 2), nn.Linear(2, 2)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.second(self.first(x))


class WithHead(nn.Module):
    def __init__(self, body: nn.Module) -> None:
        super().__init__()
        self.body, self.head = body, nn.Linear(2, 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.head(self.body(x))


def half_on_disk() -> nn.Module:
    return dispatch_model(Pair(), {"first": "cpu", "second": "disk"}, main_device="cpu", offload_dir=folder())


def wholly_on(device: str) -> nn.Module:
    """It has hooks if the installed version gives them to a one-device map. To the libraries, "cpu:1" is a GPU."""
    model = dispatch_model(Pair(), {"": torch.device("cpu")})
    model.hf_device_map = {"": device}
    return model


def split_over_two_gpus() -> nn.Module:
    model = add_hook_to_module(Pair(), AlignDevicesHook("cpu"))
    model.hf_device_map = {"first": "cpu:1", "second": "cpu:2"}
    return model


def use_main_gpu(accelerator: Accelerator) -> Accelerator:
    for name in ("PartialState", "AcceleratorState"):
        shared: dict[str, Any] = getattr(getattr(accelerate.state, name, None), "_shared_state", {})
        shared["device"] = MAIN_GPU
    return accelerator


def on_main_gpu(module: nn.Module) -> bool:
    return next(module.parameters()).device == MAIN_GPU
