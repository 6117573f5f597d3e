"""A model's offloaded weights, followed through peft's replacing of the modules that hold them."""

from __future__ import annotations

import copy
from typing import Any

import torch
from accelerate.hooks import add_hook_to_module, named_module_tensors
from torch import nn

from hfpatch.bugs._shared.offloading import offloading_hook


def move_store_to_memory(module: nn.Module) -> None:
    """A merge gives the hook new weights, which must not go into the base model's files."""
    hook = offloading_hook(module)
    own = named_module_tensors(module, include_buffers=hook.offload_buffers, recurse=hook.place_submodules)
    hook.weights_map = {name: hook.weights_map[name] for name, _ in own}
    hook.original_devices = dict.fromkeys(hook.weights_map, torch.device("cpu"))  # peft takes "meta" for the disk


class Offloaded:
    def __init__(self, model: nn.Module) -> None:
        self.hooks = {module: hook for module in model.modules() if (hook := offloading_hook(module))}
        # A tied weight has several hooks, and any of them finds it.
        self._by_weight = {each: hook for module, hook in self.hooks.items() for each in module.parameters(False)}

    def hook_of(self, module: nn.Module) -> Any:
        """That of the offloaded module which it is, or whose weight it has taken over."""
        return self.hooks.get(module) or self._by_weight.get(module._parameters.get("weight"))

    def hook_replacements(self, model: nn.Module) -> None:
        """Until 0.6 peft makes a new layer around the old one's weight."""
        for module in list(model.modules()):
            if not offloading_hook(module) and (hook := self.hook_of(module)):
                self.hooks[module] = copy.copy(hook)
                add_hook_to_module(module, self.hooks[module])
