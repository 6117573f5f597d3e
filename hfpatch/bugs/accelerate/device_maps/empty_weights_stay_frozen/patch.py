"""init_empty_weights() rebuilds each parameter without its requires_grad: frozen ones thaw, integer ones raise."""

from __future__ import annotations

from contextlib import contextmanager
from inspect import signature
from typing import Any, Iterator

import torch
from accelerate import big_modeling
from torch import nn

from hfpatch.bugs.accelerate.device_maps.empty_weights_stay_frozen.optimizer_state import without_frozen
from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.sites import Function


def apply(patch: Patch) -> None:
    frozen_shapes: set[torch.Size] = set()  # of the parameters that would have become trainable

    def keeping_frozen(register: Function) -> Function:
        def register_parameter(module: nn.Module, name: str, param: Any) -> None:
            if not isinstance(param, nn.Parameter) or param.requires_grad:
                register(module, name, param)
            elif _would_raise(param):
                _register_integers(register, module, name, param)
                patch.acted()
            else:
                register(module, name, param)
                rebuilt = module._parameters[name]
                # Whoever puts a bitsandbytes layer into a model freezes it straight afterwards.
                if rebuilt.requires_grad and not type(param).__module__.startswith("bitsandbytes."):
                    patch.acted()  # only a run that trains gets another result
                    frozen_shapes.add(param.shape)
                rebuilt.requires_grad = False

        return register_parameter

    @contextmanager
    def init_on_device(call: Call) -> Iterator[Any]:
        before = nn.Module.register_parameter
        with call.proceed() as entered:
            # Only on top of accelerate's own swap of this method, which it undoes together with ours.
            if nn.Module.register_parameter is not before:
                nn.Module.register_parameter = keeping_frozen(nn.Module.register_parameter)
            yield entered

    @patch.wrap("torch.optim.optimizer:Optimizer.load_state_dict")
    def load_state_dict(call: Call) -> Any:
        fitted = without_frozen(call.self.param_groups, call.state_dict, frozen_shapes) if frozen_shapes else None
        if fitted is None:
            return call.proceed()
        patch.warn_once("the saved optimizer has trained parameters that the model freezes. They stay frozen from here")
        return call.proceed(state_dict=fitted)

    if hasattr(big_modeling, "init_on_device"):
        patch.wrap("accelerate.big_modeling:init_on_device")(init_on_device)
    else:
        patch.wrap("accelerate.big_modeling:init_empty_weights")(init_on_device)


def _register_integers(register: Function, module: nn.Module, name: str, param: nn.Parameter) -> None:
    """accelerate hands a parameter's attributes to the constructor, so it gets an alias with one more."""
    alias = torch.Tensor._make_subclass(type(param), param.data, False)
    vars(alias).update(vars(param), requires_grad=False)
    register(module, name, alias)
    if "requires_grad" in vars(param):  # the inner of two contexts is about to rebuild it once more
        vars(module._parameters[name])["requires_grad"] = False


def _would_raise(param: nn.Parameter) -> bool:
    if param.is_floating_point() or param.is_complex():
        return False
    return getattr(signature(type(param).__new__).parameters.get("requires_grad"), "default", None) is True
