"""peft merges into an offloaded layer's placeholder."""

from __future__ import annotations

from typing import Any

import torch

from hfpatch.bugs._shared.offloading import offloading_hook
from hfpatch.bugs.peft.adapters._merging import adapted_layers, around_merging, base_of
from hfpatch.bugs.peft.adapters._offloaded import Offloaded, move_store_to_memory
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    def merge_all(call: Call) -> Any:
        tuner = call.instance
        layers = [each for each in adapted_layers(tuner) if offloading_hook(base_of(each))]
        if not layers:
            return call.proceed()
        for layer in layers:
            move_store_to_memory(base_of(layer))
            for name in ("merge", "unmerge"):
                one_layer.put_on(type(layer), name)
        offloaded = Offloaded(tuner)
        merged = call.proceed()
        offloaded.hook_replacements(tuner)
        return merged

    def merge_layer(call: Call) -> Any:
        layer, base = call.instance, base_of(call.instance)
        if not offloading_hook(base) or not base.weight.is_meta:  # or peft has brought it in
            return call.proceed()
        hooks = {each: hook for each in layer.modules() if (hook := offloading_hook(each))}
        placeholders = dict(base._parameters)
        for module, hook in hooks.items():
            hook.pre_forward(module)
        try:
            result = call.proceed()
            weights = {name: each.detach().cpu() for name, each in base.named_parameters(recurse=False)}
            hooks[base].weights_map = {**hooks[base].weights_map, **weights}
        finally:
            for module, hook in hooks.items():
                hook.post_forward(module, torch.empty(0))
            base._parameters.update(placeholders)  # by those, the layer that replaces it is known
        patch.fired()
        return result

    one_layer = patch.wrap_later(merge_layer)
    around_merging(patch, merge_all)
