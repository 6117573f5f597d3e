"""init_empty_weights() rebuilds each parameter without its requires_grad: frozen ones thaw, integer ones raise."""

from __future__ import annotations

from contextlib import contextmanager
from inspect import signature
from typing import Any, Iterator

import torch
from accelerate import big_modeling
from torch import distributed, nn

from hfpatch.bugs.accelerate._checkpoint_loading import SET_TENSOR, Setting
from hfpatch.bugs.accelerate._modules import named_modules
from hfpatch.bugs.accelerate.device_maps.empty_weights_stay_frozen.optimizer_state import trained_before, without
from hfpatch.patching.by_identity import WeakMap
from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.sites import Function


def apply(patch: Patch) -> None:
    kept_frozen: WeakMap[nn.Module, set[str]] = WeakMap()  # or they would train
    loaded: WeakMap[nn.Module, None] = WeakMap()  # the models, in their order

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

    @patch.wrap("torch.optim.optimizer:Optimizer.load_state_dict", dormant=True)
    def load_state_dict(call: Call) -> Any:
        groups, saved = call.self.param_groups, call.state_dict
        if not kept_frozen or type(saved) is not dict or not {"state", "param_groups"} <= saved.keys():
            return call.proceed()
        held = {id(each) for group in groups for each in group["params"]}
        tables = [[each._parameters for _, each in named_modules(model)] for model in list(loaded)]
        models = [[each for table in model for each in table.values() if each is not None] for model in tables]
        in_order = {id(each): each for model in models if not held.isdisjoint(map(id, model)) for each in model}
        kept = (module._parameters.get(name) for module, names in list(kept_frozen.items()) for name in names)
        frozen = {id(each) for each in kept if each is not None and not each.requires_grad} & in_order.keys()
        trained = trained_before(groups, saved, list(in_order.values()), frozen) if frozen else None
        if not trained:
            return call.proceed()
        if distributed.is_available() and distributed.is_initialized() and distributed.get_world_size() > 1:
            # DDP is built by now, and would let each rank train its own copy.
            patch.warn_once("the saved run has trained parameters that the model freezes. They stay frozen from here")
            return call.proceed(state_dict=without([each for each in trained if id(each.parameter) not in held], saved))
        patch.warn_once("the saved run has trained parameters that the model freezes. They go on training")
        for each in trained:
            each.parameter.requires_grad_(True)
            if id(each.parameter) not in held:
                groups[each.group]["params"].insert(each.position, each.parameter)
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
