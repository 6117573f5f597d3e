"""infer_auto_device_map() splits tied weights over devices, or raises IndexError on them.

Every release misses some ties: those not made yet, groups of three, `h.1` beside `h.10`, a module that
is used twice. The release's own plan stands whenever it is sound.
"""

from __future__ import annotations

import inspect
from collections import defaultdict
from typing import Any

from accelerate.utils import modeling
from torch import nn

from hfpatch._handle import Original, Patch
from hfpatch.patches._calls import argument, with_argument
from hfpatch.patches.big_models._merged_plan import MergedModel, device_in
from hfpatch.patches.big_models._ties import as_loaded

_LEADING = ("model", "max_memory", "no_split_module_classes", "dtype")


def apply(patch: Patch) -> None:
    parameters = tuple(inspect.signature(modeling.infer_auto_device_map).parameters)
    patch.only_if(parameters[:4] == _LEADING or "kwargs" in parameters, "infer_auto_device_map() has been rewritten")

    @patch.wrap("accelerate.utils.modeling:infer_auto_device_map")
    def infer_auto_device_map(original: Original, model: nn.Module, *args: Any, **kwargs: Any) -> Any:
        loaded = as_loaded(model, patch.warn_once)
        groups = _tied_groups(loaded)
        if not groups:
            return original(model, *args, **kwargs)
        try:
            plan = original(loaded, *args, **kwargs)
        except IndexError:  # it has lost track of a tied weight; any other cause raises again below
            plan = {}
        devices = [{device_in(plan, name) for name in group} for group in groups]
        if all(len(each) == 1 and None not in each for each in devices):
            if any(len({id(model.get_parameter(name)) for name in group}) > 1 for group in groups):
                patch.fired()
            return plan

        patch.fired()
        dtype, special_dtypes = argument(args, kwargs, 2, "dtype"), argument(args, kwargs, 3, "special_dtypes")
        merged = MergedModel(
            loaded, groups, argument(args, kwargs, 1, "no_split_module_classes"), dtype, special_dtypes
        )
        for position, name, value in ((2, "dtype", dtype), (3, "special_dtypes", special_dtypes)):
            if value is not None:  # the stand-in has them priced in
                args, kwargs = with_argument(args, kwargs, position, name, None)
        return merged.unmerge(original(merged.stand_in, *args, **kwargs))


def _tied_groups(model: nn.Module) -> list[list[str]]:
    names = defaultdict(list)

    def visit(prefix: str, module: nn.Module) -> None:
        for name, parameter in module._parameters.items():
            if parameter is not None:
                names[id(parameter)].append(prefix + name)
        for name, child in module._modules.items():
            if child is not None:
                visit(f"{prefix}{name}.", child)

    visit("", model)
    return [group for group in names.values() if len(group) > 1]
