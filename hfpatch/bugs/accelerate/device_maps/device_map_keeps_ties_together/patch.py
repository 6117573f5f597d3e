"""infer_auto_device_map() splits tied weights over devices, or raises IndexError on them.

Every release misses some ties: those not made yet, groups of three, `h.1` beside `h.10`, a module that
is used twice. The release's own plan stands whenever it is sound.
"""

from __future__ import annotations

import inspect
from collections import Counter
from typing import Any

from accelerate.utils import modeling
from torch import nn

from hfpatch.bugs.accelerate.device_maps._declared_ties import declared_ties, model_with, with_shared_parameters
from hfpatch.bugs.accelerate.device_maps._merged_plan import MergedModel, device_in
from hfpatch.bugs.accelerate.device_maps._sizes import measure
from hfpatch.bugs.accelerate.device_maps._ties import named_modules, tied_groups
from hfpatch.patching.handle import Original, Patch
from hfpatch.patching.legacy import argument, untraced, with_argument

_LEADING = ("model", "max_memory", "no_split_module_classes", "dtype")


def apply(patch: Patch) -> None:
    parameters = tuple(inspect.signature(modeling.infer_auto_device_map).parameters)
    patch.only_if(parameters[:4] == _LEADING or "kwargs" in parameters, "infer_auto_device_map() has been rewritten")

    @patch.wrap("accelerate.utils.modeling:infer_auto_device_map")
    @untraced
    def infer_auto_device_map(original: Original, model: nn.Module, *args: Any, **kwargs: Any) -> Any:
        loaded = model_with(model, declared_ties(named_modules(model), patch.warn_once))
        groups = tied_groups(loaded)
        if not groups:
            return original(model, *args, **kwargs)
        loaded = with_shared_parameters(loaded, groups)
        try:
            plan = original(loaded, *args, **kwargs)
        except IndexError:  # it has lost track of a tied weight; any other cause raises again below
            plan = {}
        dtype, special_dtypes = argument(args, kwargs, 2, "dtype"), argument(args, kwargs, 3, "special_dtypes")
        sizes = measure(named_modules(loaded), dtype, special_dtypes).sizes
        if _keeps_together(plan, groups) and _fits(plan, sizes, argument(args, kwargs, 0, "max_memory") or {}):
            if loaded is not model:
                patch.fired()
            return plan

        patch.fired()
        merged = MergedModel(loaded, groups, argument(args, kwargs, 1, "no_split_module_classes"), sizes)
        for position, name, value in ((2, "dtype", dtype), (3, "special_dtypes", special_dtypes)):
            if value is not None:  # the stand-in has them priced in
                args, kwargs = with_argument(args, kwargs, position, name, None)
        return merged.unmerge(original(merged.stand_in, *args, **kwargs))


def _keeps_together(plan: dict[str, Any], groups: list[list[str]]) -> bool:
    devices = ({device_in(plan, name) for name in group} for group in groups)
    return all(len(each) == 1 and None not in each for each in devices)


def _fits(plan: dict[str, Any], sizes: dict[str, Any], budgets: dict[Any, Any]) -> bool:
    """Some releases subtract a tied weight twice. By now they have turned budgets like "1GiB" into numbers."""
    used: Counter[Any] = Counter()
    for name, device in plan.items():
        used[device] += sizes[name]
    limits = {device: budget for device, budget in budgets.items() if device != "disk" and not isinstance(budget, str)}
    return all(used[device] <= budget for device, budget in limits.items())
