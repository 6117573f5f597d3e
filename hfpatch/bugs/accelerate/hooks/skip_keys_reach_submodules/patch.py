"""skip_keys is not passed on to the hooks below the modules that the device map names.

A submodule may count on its hook to fetch that argument from another GPU. So it is skipped where it is there already.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import torch
from accelerate import hooks

from hfpatch.patching.by_identity import WeakMap
from hfpatch.patching.context import call_under_way
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    not_told: WeakMap[hooks.ModelHook, list[str]] = WeakMap()

    def pre_forward(call: Call) -> Any:
        names = not_told.get(call.self)
        if not names:
            return call.proceed()
        given, (args, kwargs) = call.kwargs, call.proceed()
        for name in names:
            if kwargs.get(name) is not given.get(name) and _moves_nothing(given[name], kwargs[name]):
                kwargs[name] = given[name]
                patch.acted()  # it matters only if the module stores something there
        return args, kwargs

    on_hooks = patch.wrap_later(pre_forward)

    on_blocks = call_under_way(patch, "accelerate.hooks:attach_align_device_hook_on_blocks")

    @patch.wrap("accelerate.hooks:attach_execution_device_hook")
    def attach_execution_device_hook(call: Call) -> Any:
        keys = on_blocks() and on_blocks().skip_keys
        if call.skip_keys is not None or keys is None:
            return call.proceed()
        if patch.opted_in:
            patch.acted()
            return call.proceed(skip_keys=keys)
        had_hook, result = "_hf_hook" in vars(call.module), call.proceed()
        if not had_hook and "_hf_hook" in vars(call.module):
            not_told[call.module._hf_hook] = [keys] if isinstance(keys, str) else list(keys)
            on_hooks.put_on(hooks.AlignDevicesHook, "pre_forward")
        return result


def _moves_nothing(given: Any, copied: Any) -> bool:
    if isinstance(given, Mapping):
        return all(_moves_nothing(given[key], copied[key]) for key in given)
    if isinstance(given, (list, tuple)):
        return all(map(_moves_nothing, given, copied))
    return given is copied or (isinstance(given, torch.Tensor) and given.device == copied.device)
