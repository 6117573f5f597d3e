"""Two ways to see, at a module's first call, whether the script wants it on the CPU."""

from __future__ import annotations

from typing import Any, Callable

import torch
from torch import nn
from torch.overrides import TorchFunctionMode

from hfpatch.patching.handle import Patch
from hfpatch.patching.helpers.placement import Stray


class FollowsFirstInput:
    """A forward pre-hook that runs once."""

    def __init__(self, stray: Stray, patch: Patch) -> None:
        # Without the module itself, which would then refer to itself and be freed late.
        self._stray, self._patch = stray._replace(module=None), patch
        self._handle = stray.module.register_forward_pre_hook(self)

    def __call__(self, module: nn.Module, inputs: tuple[Any, ...]) -> None:
        self._handle.remove()
        stray = self._stray._replace(module=module)
        is_on_cpu = all(each.device.type == "cpu" for each in _own(stray).values())
        devices = {each.device.type for each in inputs if isinstance(each, torch.Tensor)}
        if is_on_cpu and devices - {"cpu"}:
            self._patch.fired()
            _move(stray, stray.target)
        elif not is_on_cpu and devices == {"cpu"} and stray.whole:
            _move(stray, torch.device("cpu"))

    def __reduce__(self) -> tuple[Any, ...]:
        """A saved or copied model gets a hook that hands its inputs back, and loads without hfpatch."""
        return getattr, ({}, "get")


class GoesBackToCpuTensors(TorchFunctionMode):
    """For a `forward` of the user's, whose inputs tell nothing: it may call `.cpu()` on them.

    A moved tensor goes back just before an operation that would take it together with CPU tensors.
    """

    def __init__(self, stray: Stray) -> None:
        super().__init__()
        self._stray = stray
        self._moved = {id(tensor): name for name, tensor in _own(stray).items() if tensor.device.type != "cpu"}

    def __torch_function__(self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        operands = [each for each in (*args, *kwargs.values()) if isinstance(each, torch.Tensor)]
        moved = {id(each): self._moved[id(each)] for each in operands if id(each) in self._moved}
        if not moved or {each.device.type for each in operands if id(each) not in moved and each.dim()} != {"cpu"}:
            return function(*args, **kwargs)
        _move(self._stray._replace(tensors=set(moved.values()), whole=False), torch.device("cpu"))
        now = {key: _own(self._stray)[self._moved.pop(key)] for key in moved}  # a buffer is a new object
        return function(
            *(now.get(id(each), each) for each in args), **{k: now.get(id(v), v) for k, v in kwargs.items()}
        )


def _own(stray: Stray) -> dict[str, torch.Tensor]:
    own = {**stray.module._parameters, **stray.module._buffers}
    return {name: own[name] for name in stray.tensors if own.get(name) is not None}


def _move(stray: Stray, device: torch.device) -> None:
    with torch.inference_mode(False):  # or the weights could never be trained again
        stray.move_to(device)
