"""infer_auto_device_map() asks a parameter or buffer that does not fit for its children.

So it plans a copy of the module tree, in which such tensors can answer that they have none.
"""

from __future__ import annotations

from typing import Any

import torch
from torch import nn

from hfpatch.bugs._shared.modules import named_modules
from hfpatch.bugs.accelerate._planning import PLAN, Planner
from hfpatch.bugs.accelerate.device_maps._declared_ties import Changes, model_with
from hfpatch.bugs.accelerate.device_maps._untraced import untraced
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap(PLAN, stage=Planner.MODEL)
    @untraced
    def infer_auto_device_map(call: Call) -> Any:
        modules = [module for _, module in named_modules(call.model)]
        asked: list[bool] = []

        def no_children() -> tuple[()]:
            asked.append(True)
            return ()

        aliases = {id(each): _alias(each) for each in _lone_tensors(modules, call.no_split_module_classes)}
        if not aliases:
            return call.proceed()
        for alias in aliases.values():
            vars(alias)["named_children"] = no_children
        changes: Changes = {}
        for module in modules:  # all of them, so that tied weights stay tied
            for slot in ("_parameters", "_buffers"):
                tensors = getattr(module, slot)
                if any(id(each) in aliases for each in tensors.values()):
                    replaced = {name: aliases.get(id(each), each) for name, each in tensors.items()}
                    changes.setdefault(id(module), {})[slot] = replaced
        plan = call.proceed(model=model_with(call.model, changes))
        if asked:
            patch.fired()
        return plan


def _lone_tensors(modules: list[nn.Module], no_split: Any) -> list[torch.Tensor]:
    """The model's own tensors, and the parameters of each module that the planner may take apart."""
    whole = {no_split} if isinstance(no_split, str) else set(no_split or ())
    root, *inner = modules
    owners = [root, *(each for each in inner if each._modules and type(each).__name__ not in whole)]
    tensors = [*root._buffers.values(), *(each for owner in owners for each in owner._parameters.values())]
    return [each for each in tensors if each is not None and not nn.parameter.is_lazy(each)]


def _alias(tensor: torch.Tensor) -> torch.Tensor:
    return nn.Parameter(tensor.detach(), False) if isinstance(tensor, nn.Parameter) else tensor.detach()
