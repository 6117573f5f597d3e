"""prepare() skips .to() for a whole wrapper that holds a dispatched model, so its own head stays on the CPU.

Some scripts want a part there. Only its inputs tell, so each part ends up where they are at its first call.
What is trained moves at once, since DDP and the optimizer need it in place, and goes back if that was wrong.
"""

from __future__ import annotations

import inspect
from typing import Any

import torch
from torch import nn

from hfpatch.bugs.accelerate.prepare._models import places_model
from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.helpers.placement import Stray, dispatched_parts, strays, unhooked_home


class _FollowsFirstInput:
    """A forward pre-hook that runs once."""

    def __init__(self, stray: Stray, patch: Patch) -> None:
        # Without the module itself, which would then refer to itself and be freed late.
        self._stray, self._patch = stray._replace(module=None), patch
        self._handle = stray.module.register_forward_pre_hook(self)

    def __call__(self, module: nn.Module, inputs: tuple[Any, ...]) -> None:
        self._handle.remove()
        stray, own = self._stray._replace(module=module), {**module._parameters, **module._buffers}
        is_on_cpu = all(own[name].device.type == "cpu" for name in stray.tensors if own.get(name) is not None)
        devices = {each.device.type for each in inputs if isinstance(each, torch.Tensor)}
        if is_on_cpu and devices - {"cpu"}:
            self._patch.fired()
            _move(stray, stray.target)
        elif not is_on_cpu and devices == {"cpu"} and stray.whole:
            _move(stray, torch.device("cpu"))

    def __reduce__(self) -> tuple[Any, ...]:
        """A saved or copied model gets a hook that hands its inputs back, and loads without hfpatch."""
        return getattr, ({}, "get")


def _move(stray: Stray, device: torch.device) -> None:
    with torch.inference_mode(False):  # or the weights could never be trained again
        stray.move_to(device)


def apply(patch: Patch) -> None:
    parameters = inspect.signature(patch.function("accelerate.accelerator:Accelerator.prepare_model")).parameters
    patch.only_if(bool({"device_placement", "kwargs"} & set(parameters)), "prepare_model() no longer places models")

    @patch.wrap("accelerate.accelerator:Accelerator.prepare_model")
    def prepare_model(call: Call) -> Any:
        model = call.model
        # Versions with verify_device_map() still move a model whose map has one entry, head and all.
        skips_move = getattr(call.self, "verify_device_map", dispatched_parts)
        if places_model(call) and dispatched_parts(model) and skips_move(model):
            for stray in strays(model, unhooked_home(model) or call.self.device):
                if not stray.whole or any(each.requires_grad for each in stray.module.parameters()):
                    patch.fired()
                    stray.move_to(stray.target)
                if stray.whole:
                    _FollowsFirstInput(stray, patch)
        return call.proceed()
