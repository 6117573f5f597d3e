"""peft dispatches an offloaded model anew if it sees a device map. Its new layers are as empty as the old ones."""

from __future__ import annotations

from collections import ChainMap
from contextvars import ContextVar
from typing import Any

import torch
from accelerate.hooks import remove_hook_from_module
from peft import PeftModel
from torch import nn

from hfpatch.bugs._shared.offloading import offloading_hook
from hfpatch.bugs.peft.adapters._merging import adapted_layers, around_merging, base_of
from hfpatch.bugs.peft.adapters._offloaded import Offloaded, move_store_to_memory
from hfpatch.patching.by_identity import WeakSet
from hfpatch.patching.context import holding
from hfpatch.patching.handle import Call, Patch

_CHANGE_THE_BASE = ("pissa", "olora", "corda", "loftq", "lora_ga")


class _Load:
    def __init__(self, model: nn.Module) -> None:
        self.offloaded, self.own = Offloaded(model), {*model.parameters()}
        self.filled: dict[str, nn.Module] = {}  # the new modules that have got memory, by name


_loading: ContextVar[_Load | None] = ContextVar("hfpatch_adapter_loading", default=None)


def apply(patch: Patch) -> None:
    patch.only_if(hasattr(PeftModel, "load_adapter"), "peft loads adapters in another way")
    kept: WeakSet[nn.Module] = WeakSet()  # the models that were left where they are

    @patch.wrap("peft.peft_model:PeftModel.from_pretrained")
    def from_pretrained(call: Call) -> Any:
        return load(call, call.model)

    def load(call: Call, model: nn.Module) -> Any:
        mapped = next((each for each in model.modules() if "hf_device_map" in vars(each)), None)
        if mapped is None or "disk" not in mapped.hf_device_map.values():
            return call.proceed()
        state, device_map = _Load(model), vars(mapped).pop("hf_device_map")
        try:
            with holding(_loading, state):
                # With that option, peft would move the loaded adapter to its layer's placeholder.
                loaded = call.proceed(low_cpu_mem_usage=False) if call.get("low_cpu_mem_usage") else call.proceed()
        finally:
            mapped.hf_device_map = device_map
        for name, module in state.filled.items():
            if any(each.is_meta or each.isnan().any() for each in module.parameters(False)):
                raise ValueError(f"hfpatch: the adapter has no weights for {name}, whose layer is offloaded")
        kept.add(mapped)
        patch.fired()
        return loaded

    def merge(call: Call) -> Any:
        """peft's own way for offloaded layers needs the files that its dispatch would have written."""
        if any(each in kept for each in call.instance.modules()):
            for base in filter(offloading_hook, map(base_of, adapted_layers(call.instance))):
                move_store_to_memory(base)
        return call.proceed()

    around_merging(patch, merge)

    @patch.wrap("peft.utils.save_and_load:set_peft_model_state_dict")
    def set_weights(call: Call) -> Any:
        state = _loading.get()
        if state is not None:
            state.offloaded.hook_replacements(call.model)
            _give_memory(call.model, "", None, state)
            _refuse_changed_base(call.model, state)
            _store_base_weights(call.model, call.peft_model_state_dict)
        return call.proceed()

    patch.wrap("peft.peft_model:PeftModel.load_adapter")(lambda call: load(call, call.self))


def _give_memory(module: nn.Module, name: str, device: Any, state: _Load) -> None:
    """`device` is where the offloaded layer runs that this module is a part of. NaN shows what is then not loaded."""
    held = (module._modules.get(each) for each in ("base_layer", "original_module"))
    inside = (inner for each in held if each is not None for inner in each.modules())
    hook = next(filter(None, map(state.offloaded.hooks.get, (module, *inside))), None)
    device = device if hook is None else hook.execution_device
    if module not in state.offloaded.hooks and device is not None:
        new = {key: each for key, each in module._parameters.items() if each is not None and each not in state.own}
        if new:
            remove_hook_from_module(module)  # the copy of a module that is saved whole would get the old weights
            state.filled[name] = module
        for key, each in new.items():
            value = torch.full_like(each, torch.nan, device=device) if each.is_meta else each.to(device)
            module._parameters[key] = nn.Parameter(value.detach(), each.requires_grad)
    for key, child in module.named_children():
        _give_memory(child, f"{name}.{key}".lstrip("."), device, state)


def _store_base_weights(model: nn.Module, weights: dict[str, Any]) -> None:
    """An adapter may hold biases and embeddings of the base model, and loading into a placeholder does nothing."""
    for path, module in model.named_modules():
        for key, each in module._parameters.items():
            value, hook = weights.get(f"{path}.{key}"), offloading_hook(module)
            if value is None or each is None or not each.is_meta:
                continue
            if hook and key == "bias":
                hook.weights_map = ChainMap({key: value.to("cpu", each.dtype)}, hook.weights_map)
            elif not hook or not torch.equal(*(it.to("cpu", each.dtype) for it in (value, hook.weights_map[key]))):
                raise ValueError(f"hfpatch: the adapter changes {path}.{key}, which is offloaded. Load it in memory")


def _refuse_changed_base(model: Any, state: _Load) -> None:
    for start in (str(getattr(each, "init_lora_weights", "")).lower() for each in model.peft_config.values()):
        if start.startswith(_CHANGE_THE_BASE) and state.filled:
            raise ValueError(
                f"hfpatch: init_lora_weights={start!r} changes weights that are offloaded. Load it in memory"
            )
