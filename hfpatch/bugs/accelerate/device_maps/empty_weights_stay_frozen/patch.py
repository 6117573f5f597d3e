"""init_empty_weights() rebuilds each parameter without its requires_grad: frozen ones thaw, integer ones raise."""

from __future__ import annotations

from contextlib import contextmanager
from inspect import signature
from typing import Any, Iterator

import torch
from accelerate import big_modeling
from torch import nn

from hfpatch.bugs._shared.training.kept_frozen import resume_with_thawed
from hfpatch.bugs.accelerate._checkpoint_loading import SET_TENSOR, Setting
from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.sites import Function


def apply(patch: Patch) -> None:
    kept_frozen, loaded = resume_with_thawed(patch)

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
                    kept_frozen.setdefault(module, set()).add(name)
                    patch.wake()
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

    @patch.wrap(SET_TENSOR, stage=Setting.FROZEN, dormant=True)
    def set_module_tensor_to_device(call: Call) -> Any:
        if kept_frozen and call.value is not None:
            loaded[call.module] = None
        return call.proceed()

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
