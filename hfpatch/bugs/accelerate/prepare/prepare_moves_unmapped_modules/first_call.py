"""Two ways to see, at a module's first call, whether the script wants a part of the model on the CPU."""

from __future__ import annotations

import copy
import weakref
from typing import Any, Callable, Iterable

import torch
from torch import nn
from torch.overrides import TorchFunctionMode

from hfpatch.bugs._shared.placement import Stray
from hfpatch.patching.handle import Patch


class Part:
    """A stray, without its module, which would then refer to itself and be freed late."""

    def __init__(self, stray: Stray, accelerator: Any) -> None:
        self._module, self._stray = weakref.ref(stray.module), stray._replace(module=None)
        self._optimizers, self.target = accelerator._optimizers, stray.target

    def tensors(self) -> dict[str, torch.Tensor]:
        module = self._module()
        own = {} if module is None else {**module._parameters, **module._buffers}
        return {name: own[name] for name in self._stray.tensors if own.get(name) is not None}

    def only(self, name: str) -> Part:
        part = copy.copy(self)
        part._stray = self._stray._replace(tensors={name}, whole=False)
        return part

    def move_to(self, device: torch.device) -> None:
        stray = self._stray._replace(module=self._module())
        with torch.inference_mode(False):  # or the weights could never be trained again
            stray.move_to(device)
            # A resumed optimizer has its state where the parameters were.
            for optimizer in self._optimizers:
                for each in stray.module.parameters():
                    state = optimizer.optimizer.state.get(each, {})
                    state.update({k: v.to(each.device) for k, v in state.items() if torch.is_tensor(v) and v.dim()})


class FollowsFirstInput:
    """A forward pre-hook that runs once."""

    def __init__(self, module: nn.Module, part: Part, patch: Patch) -> None:
        self._part, self._patch, self._handle = part, patch, module.register_forward_pre_hook(self)

    def __call__(self, module: nn.Module, inputs: tuple[Any, ...]) -> None:
        self._handle.remove()
        is_on_cpu = all(each.device.type == "cpu" for each in self._part.tensors().values())
        devices = {each.device.type for each in inputs if isinstance(each, torch.Tensor)}
        if is_on_cpu and devices - {"cpu"}:
            self._patch.fired()
            self._part.move_to(self._part.target)
        elif not is_on_cpu and devices == {"cpu"}:
            self._part.move_to(torch.device("cpu"))

    def __reduce__(self) -> tuple[Any, ...]:
        """A saved or copied model gets a hook that hands its inputs back, and loads without hfpatch."""
        return getattr, ({}, "get")


class GoesBackToCpuTensors(TorchFunctionMode):
    """For a `forward` of the user's, whose inputs tell nothing: it may call `.cpu()` on them, or read a child's weight.

    A moved part goes back just before an operation that would take one of its tensors together with CPU tensors.
    """

    def __init__(self, parts: Iterable[Part]) -> None:
        super().__init__()
        found = ((part, name, tensor) for part in parts for name, tensor in part.tensors().items())
        self._moved = {id(each): (part, name, each) for part, name, each in found if each.device.type != "cpu"}

    def __torch_function__(self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        operands = [each for each in (*args, *kwargs.values()) if isinstance(each, torch.Tensor)]
        moved = {id(each): self._moved[id(each)] for each in operands if id(each) in self._moved}
        if not moved or {each.device.type for each in operands if id(each) not in moved and each.dim()} != {"cpu"}:
            return function(*args, **kwargs)
        now = {}
        for key, (part, name, _) in moved.items():
            part.only(name).move_to(torch.device("cpu"))
            now[key] = part.tensors()[name]  # a buffer is a new object
            del self._moved[key]
        return function(
            *(now.get(id(each), each) for each in args), **{k: now.get(id(v), v) for k, v in kwargs.items()}
        )
