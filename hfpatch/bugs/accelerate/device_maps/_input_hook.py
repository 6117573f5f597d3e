"""A model on several devices has a hook that fetches its inputs from anywhere. On one device it gets none.

So a repaired device map that has come down to one GPU must bring that hook along.
"""

from __future__ import annotations

from typing import Any, Callable, Mapping

from accelerate import hooks
from torch import nn

from hfpatch.bugs.accelerate._dispatch import DISPATCH, Dispatch
from hfpatch.patching.by_identity import WeakMap
from hfpatch.patching.handle import Call, Patch


def keep_input_hook(patch: Patch) -> Callable[[nn.Module, Mapping[str, Any]], None]:
    """Returns the function to tell of a model's repaired map."""
    repaired: WeakMap[nn.Module, dict[str, Any]] = WeakMap()

    @patch.wrap(DISPATCH, stage=Dispatch.INPUT_HOOK)
    def dispatch_model(call: Call) -> Any:
        result = call.proceed()
        if repaired and repaired.pop(call.model, None) == call.device_map and "_hf_hook" not in vars(call.model):
            [device] = set(call.device_map.values())
            skipped = {"skip_keys": call.skip_keys} if "skip_keys" in call else {}
            hooks.add_hook_to_module(call.model, hooks.AlignDevicesHook(device, io_same_device=True, **skipped))
        return result

    def note(model: nn.Module, plan: Mapping[str, Any]) -> None:
        devices = set(plan.values())
        if len(devices) == 1 and devices.isdisjoint(("cpu", "disk")):
            repaired[model] = dict(plan)

    return note
