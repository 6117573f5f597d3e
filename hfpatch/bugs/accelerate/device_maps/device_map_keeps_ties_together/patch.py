"""infer_auto_device_map() puts tied weights on different devices, or raises IndexError on them.

Every version misses some: those not tied yet, groups of three, `h.1` beside `h.10`, a module that is used twice.
The installed version's map stands unless it has that fault.
"""

from __future__ import annotations

import inspect
from collections import Counter
from typing import Any, Mapping

from torch import nn

from hfpatch.bugs._shared.modules import device_in, named_modules
from hfpatch.bugs.accelerate._planning import PLAN, Planner
from hfpatch.bugs.accelerate._tied_weights import tied_groups
from hfpatch.bugs.accelerate.device_maps._budgets import in_bytes
from hfpatch.bugs.accelerate.device_maps._declared_ties import declared_ties, model_with
from hfpatch.bugs.accelerate.device_maps._input_hook import keep_input_hook
from hfpatch.bugs.accelerate.device_maps._repair import OFFLOADED, Repair, usable
from hfpatch.bugs.accelerate.device_maps._sizes import measure
from hfpatch.bugs.accelerate.device_maps._untraced import untraced
from hfpatch.patching.handle import Call, Patch

_LEADING = ("model", "max_memory", "no_split_module_classes", "dtype")


def apply(patch: Patch) -> None:
    parameters = tuple(inspect.signature(patch.function(PLAN)).parameters)
    patch.only_if(parameters[:4] == _LEADING or "kwargs" in parameters, "infer_auto_device_map() has been rewritten")
    note_repaired = keep_input_hook(patch)

    @patch.wrap(PLAN, stage=Planner.TIES)
    @untraced
    def infer_auto_device_map(call: Call) -> Any:
        try:
            plan = call.proceed()
        except IndexError:
            # The planner has lost track of a tied weight. It only reads the model, and is not called again.
            if not tied_groups(call.model):
                raise
            plan = {}
        if "" in plan and len(plan) == 1:
            return plan
        loaded = model_with(call.model, declared_ties(named_modules(call.model), patch.warn_once))
        split = _split_groups(loaded, plan)
        if not split:
            return plan
        repaired = _repaired(call, loaded, plan)
        if repaired is None:
            patch.warn_once(f"{split[0]} are tied and on different devices: max_memory has no room to join them")
            return plan
        patch.fired()
        note_repaired(call.model, repaired)
        return type(plan)(repaired)


def _split_groups(model: nn.Module, plan: Mapping[str, Any]) -> list[list[str]]:
    devices = ((group, {device_in(plan, name) for name in group}) for group in tied_groups(model))
    return [group for group, found in devices if len(found) > 1 or None in found]


def _repaired(call: Call, loaded: nn.Module, plan: Mapping[str, Any]) -> dict[str, Any] | None:
    sizes = measure(named_modules(loaded), call.dtype, call.get("special_dtypes")).sizes
    repair = Repair(loaded, plan, sizes, call.no_split_module_classes)
    # A run that offloads nothing may be unable to: it trains, is quantized, or has no offload folder.
    budgets = usable(in_bytes(call.max_memory), plan.values() if plan else OFFLOADED)
    # What is over its budget for another reason is not this patch's business.
    used: Counter[Any] = repair.usage()
    roomy = {device: max(budget, used[device]) for device, budget in budgets.items()}
    clean = call.get("clean_result", True)
    return repair.within(budgets, True, clean) or repair.within(roomy, True, clean)
