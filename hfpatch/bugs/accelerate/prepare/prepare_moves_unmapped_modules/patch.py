"""prepare() skips .to() for a whole wrapper that holds a dispatched model, so its own head stays on the CPU.

Some scripts want a part there. Only its inputs tell, so each part ends up where they are at its first call.
What is trained moves at once, since DDP and the optimizer need it in place, and goes back if that was wrong.
"""

from __future__ import annotations

import inspect
from typing import Any

import torch
from torch import nn

from hfpatch.bugs._shared.placement import Stray, dispatched_parts, strays, unhooked_home
from hfpatch.bugs.accelerate._prepare import PREPARE_MODEL, Prepare
from hfpatch.bugs.accelerate.prepare._models import places_model
from hfpatch.bugs.accelerate.prepare.prepare_moves_unmapped_modules.first_call import (
    FollowsFirstInput,
    GoesBackToCpuTensors,
    Part,
)
from hfpatch.patching.by_identity import WeakMap
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    parameters = inspect.signature(patch.function(PREPARE_MODEL)).parameters
    patch.only_if(bool({"device_placement", "kwargs"} & set(parameters)), "prepare_model() no longer places models")
    not_called_yet: WeakMap[nn.Module, list[Part]] = WeakMap()

    def watch_first_call(call: Call) -> Any:
        parts = not_called_yet.pop(call.self, None)
        if not not_called_yet:
            own_forward.detach_all()  # later steps cost nothing
        if parts is None:
            return call.proceed()
        with GoesBackToCpuTensors(parts):
            return call.proceed()

    own_forward = patch.wrap_override(nn.Module, "forward", watch_first_call)

    def place(stray: Stray, model: nn.Module, accelerator: Any) -> None:
        part = Part(stray, accelerator)
        is_needed = not stray.whole or any(each.requires_grad for each in stray.module.parameters())
        if is_needed and (accelerator.num_processes > 1 or _can_be_trained_there(part)):
            patch.fired()
            stray.move_to(stray.target)
        if stray.whole:
            FollowsFirstInput(stray.module, part, patch)
        for user in dict.fromkeys((stray.module, model)):
            if not type(user).__module__.startswith("torch.") and own_forward.attach(user):
                not_called_yet.setdefault(user, []).append(part)

    def place_strays(model: nn.Module, accelerator: Any) -> None:
        # Versions with verify_device_map() still move a model whose map has one entry, head and all.
        if getattr(accelerator, "verify_device_map", dispatched_parts)(model):
            for found in strays(model, unhooked_home(model) or accelerator.device):
                stray = _without_scalars(found) if accelerator.num_processes == 1 else found  # DDP needs them too
                if stray.tensors:
                    place(stray, model, accelerator)

    @patch.wrap(PREPARE_MODEL, stage=Prepare.PLACEMENT)
    def prepare_model(call: Call) -> Any:
        if dispatched_parts(call.model) and places_model(call):
            place_strays(call.model, call.self)
        return call.proceed()


def _can_be_trained_there(part: Part) -> bool:
    """With its gradient and two moments. A table that is too large for that is on the CPU on purpose."""
    size = sum(each.numel() * each.element_size() for each in part.tensors().values())
    return part.target.type != "cuda" or 4 * size <= _free_memory(part.target)


def _free_memory(gpu: torch.device) -> int:
    index = torch.cuda.current_device() if gpu.index is None else gpu.index
    return torch.cuda.mem_get_info(index)[0] + torch.cuda.memory_reserved(index) - torch.cuda.memory_allocated(index)


def _without_scalars(stray: Stray) -> Stray:
    """On the CPU, a tensor without dimensions goes with tensors on any GPU. On a GPU, it does not."""
    if stray.whole and type(stray.module).__module__.startswith("torch."):
        return stray
    tensors = {name for name in stray.tensors if getattr(stray.module, name).dim()}
    return stray._replace(tensors=tensors, whole=stray.whole and tensors == stray.tensors)
