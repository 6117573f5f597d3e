"""The planners search a whole model once for each of its modules. They get the same answers from single passes."""

from __future__ import annotations

from contextvars import ContextVar
from typing import Any, NamedTuple

import torch
from accelerate.utils import modeling
from torch import nn

from hfpatch.bugs._shared.modules import NamedModules, named_modules
from hfpatch.bugs.accelerate._planning import BALANCE, PLAN, Balancer, Planner
from hfpatch.bugs.accelerate._version import RELEASE
from hfpatch.bugs.accelerate.device_maps._balancing import balance_for, sizes_for
from hfpatch.bugs.accelerate.device_maps._tied_parts import tied_parts
from hfpatch.bugs.accelerate.device_maps._untraced import untraced
from hfpatch.bugs.accelerate.device_maps.planning_takes_linear_time.cleaning import join_entries
from hfpatch.bugs.accelerate.device_maps.planning_takes_linear_time.layers import LargestLayers
from hfpatch.bugs.accelerate.device_maps.planning_takes_linear_time.shares import block_size
from hfpatch.patching.context import holding
from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.sites import site_of
from hfpatch.patching.stages import Nesting

FEWEST_MODULES = 256
_LISTING_METHODS = ("named_parameters", "named_buffers", "named_children", "named_modules")
_BYPASSED = ("compute_module_sizes", "find_tied_parameters", "get_max_layer_size", "clean_device_map")


class _Planning(NamedTuple):
    model: nn.Module
    layers: LargestLayers
    keeps_order: bool


_planning: ContextVar[_Planning | None] = ContextVar("planning", default=None)


def apply(patch: Patch) -> None:
    patch.only_if(RELEASE < (1, 17), "its planner has not been compared with this patch")

    @patch.wrap(BALANCE, stage=Balancer.SPEED)
    @untraced
    def get_balanced_memory(call: Call) -> Any:
        no_split = call.no_split_module_classes
        no_split = [no_split] if isinstance(no_split, str) else no_split
        # Without a GPU it returns at once.
        balances = torch.cuda.is_available() or any(isinstance(each, int) for each in call.max_memory or ())
        modules = named_modules(call.model) if balances and isinstance(no_split, (list, tuple, type(None))) else []
        if not _is_large_and_plain(modules):
            return call.proceed()
        patch.acted()
        sizes = sizes_for(call)
        return balance_for(call, sizes[""], block_size(dict(modules), sizes, no_split or ()))

    @patch.wrap(PLAN, stage=Planner.SPEED)
    @untraced
    def infer_auto_device_map(call: Call) -> Any:
        if not _is_large_and_plain(named_modules(call.model)):
            return call.proceed()
        patch.acted()
        with holding(_planning, _Planning(call.model, LargestLayers(), not call.get("fallback_allocation"))):
            return call.proceed()

    @patch.wrap("accelerate.utils.modeling:find_tied_parameters", stage=Nesting.OUTERMOST)
    def find_tied_parameters(call: Call) -> Any:
        planning = _planning.get()
        if planning is None or call.model is not planning.model:
            return call.proceed()
        found = call.proceed(model=tied_parts(call.model))
        if planning.keeps_order:
            groups = found.items() if isinstance(found, dict) else found
            planning.layers.tied_names = "\n".join(name for group in groups for name in group)
        return found

    @patch.wrap("accelerate.utils.modeling:get_max_layer_size")
    def get_max_layer_size(call: Call) -> Any:
        planning = _planning.get()
        if planning is None:
            return call.proceed()
        return planning.layers.of(call.modules, call.module_sizes, call.no_split_module_classes)

    @patch.wrap("accelerate.utils.modeling:clean_device_map")
    def clean_device_map(call: Call) -> Any:
        if _planning.get() is None:
            return call.proceed()
        join_entries(call.device_map, "", list(call.device_map))
        return call.device_map


def _is_accelerates_own(name: str) -> bool:
    """Other code that has wrapped it must go on getting the real model, and every call."""
    function = getattr(modeling, name)
    site = site_of(function)
    return getattr(function if site is None else site.function, "__globals__", None) is vars(modeling)


def _is_large_and_plain(modules: NamedModules) -> bool:
    if len(modules) < FEWEST_MODULES or not all(map(_is_accelerates_own, _BYPASSED)):
        return False
    classes = {type(module) for _, module in modules}
    return all(getattr(cls, name) is getattr(nn.Module, name) for cls in classes for name in _LISTING_METHODS)
