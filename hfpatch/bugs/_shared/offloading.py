"""Finds the hooks that keep a model's offloaded weights."""

from __future__ import annotations

from typing import Any, Mapping

import torch
from torch import nn


def offloading_hook(module: nn.Module) -> Any:
    hooks = [vars(module).get("_hf_hook")]
    for hook in hooks:
        if getattr(hook, "offload", False):
            return hook
        hooks += getattr(hook, "hooks", ())
    return None


def stores_of(model: nn.Module) -> dict[str, Mapping[str, torch.Tensor]]:
    """For each name of an offloaded module, its weights."""
    modules = model.named_modules(remove_duplicate=False)
    return {name: hook.weights_map for name, module in modules if (hook := offloading_hook(module))}


def weight_behind(placeholder: torch.Tensor, model: nn.Module) -> torch.Tensor | None:
    """As its hook would bring it in. None if no hook of the model keeps it."""
    for module in model.modules():
        hook = offloading_hook(module)
        for name, each in module.named_parameters(recurse=hook.place_submodules) if hook else ():
            if each is placeholder:
                return hook.weights_map[name].detach().to(hook.execution_device, placeholder.dtype)
    return None
