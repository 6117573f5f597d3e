"""Removing a hook leaves the old forward() on the instance, which hides the one that recompile() puts on the class."""

import inspect
from typing import Any

import torch
import torch.fx
from torch import nn

from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.hooks:remove_hook_from_module")
    def remove_hook_from_module(call: Call) -> Any:
        module = call.module
        old = vars(module).get("_old_forward")
        result = call.proceed()
        if isinstance(module, torch.fx.GraphModule) and _is_generated(old, module):
            vars(module).pop("forward", None)
            patch.acted()  # it matters only if the graph is edited
        return result


def _is_generated(forward: Any, module: nn.Module) -> bool:
    """Not a forward() that the user has put on the module. fx's own belongs to no Python module."""
    return inspect.ismethod(forward) and forward.__self__ is module and forward.__func__.__module__ is None
