"""compute_module_sizes() counts an empty model's tied weights twice, and a bool as an eighth of a byte.

It is replaced, not corrected afterwards, which would walk the model twice. accelerate's planners go on with the
sizes that they were written for, since other sizes move models that run well. Their map is checked afterwards.
"""

from __future__ import annotations

import inspect
from collections import Counter
from contextvars import ContextVar
from typing import Any, Mapping

import torch
from accelerate.utils import modeling
from torch import nn

from hfpatch.bugs._shared.modules import device_in, named_modules
from hfpatch.bugs.accelerate._planning import BALANCE, PLAN, Balancer, Planner
from hfpatch.bugs.accelerate._tied_weights import tied_groups
from hfpatch.bugs.accelerate.device_maps._budgets import in_bytes
from hfpatch.bugs.accelerate.device_maps._declared_ties import declared_ties, model_with, modules_with
from hfpatch.bugs.accelerate.device_maps._input_hook import keep_input_hook
from hfpatch.bugs.accelerate.device_maps._repair import Repair, usable
from hfpatch.bugs.accelerate.device_maps._sizes import Measure, measure
from hfpatch.bugs.accelerate.device_maps._untraced import untraced
from hfpatch.patching.by_identity import WeakMap
from hfpatch.patching.handle import Call, Patch

_KNOWN = ("dtype", "special_dtypes", "buffers_only")

_measured_for_planner: ContextVar[list[Measure] | None] = ContextVar("measured_for_planner", default=None)


def apply(patch: Patch) -> None:
    installed = patch.function("accelerate.utils.modeling:compute_module_sizes")
    if getattr(installed, "__globals__", None) is not vars(modeling):
        raise RuntimeError("other code has wrapped or replaced compute_module_sizes(), and would no longer be called")
    accepted = tuple(inspect.signature(installed).parameters)[1:]
    patch.only_if(accepted == _KNOWN[: len(accepted)], "compute_module_sizes() has been rewritten")
    note_repaired = keep_input_hook(patch)
    # What get_balanced_memory() was given for a model, and the smaller shares that it made of that.
    balanced: WeakMap[nn.Module, tuple[Any, Any]] = WeakMap()

    @patch.wrap("accelerate.utils.modeling:compute_module_sizes")
    @untraced
    def compute_module_sizes(call: Call) -> Any:
        if not _lists_its_tensors_as_usual(call.model):
            return call.proceed()
        modules, buffers_only = named_modules(call.model), call.get("buffers_only", False)
        measured = _measured_for_planner.get()
        if measured is not None:
            found = measure(modules, call.dtype, call.get("special_dtypes"), buffers_only, as_installed=True)
            if not buffers_only:
                measured.append(found)
            return found.sizes
        ties = {} if buffers_only else declared_ties(modules, patch.warn_once)
        if ties:
            modules = modules_with(modules, ties)
        found = measure(modules, call.dtype, call.get("special_dtypes"), buffers_only)
        if ties or found.miscounted:
            patch.fired()
        return found.sizes

    @patch.wrap(BALANCE, stage=Balancer.SIZES)
    def get_balanced_memory(call: Call) -> Any:
        given = None if call.max_memory is None else dict(call.max_memory)  # some versions write into it
        shares, _ = _plan(call)
        balanced[call.model] = given, dict(shares)
        return shares

    @patch.wrap(PLAN, stage=Planner.SIZES)
    @untraced
    def infer_auto_device_map(call: Call) -> Any:
        balancing = balanced.pop(call.model, None)
        plan, measured = _plan(call)
        budgets = _budgets(call.max_memory, balancing) if measured else {}
        if not measured or not _excess(plan, measured[0], budgets):
            return plan
        # Without a tensor that it counts too low, or a tied one that it subtracts twice, the planner is right.
        if not (measured[0].miscounted or tied_groups(call.model)):
            return plan
        loaded = model_with(call.model, declared_ties(named_modules(call.model), patch.warn_once))
        sizes = measure(named_modules(loaded), call.dtype, call.get("special_dtypes")).sizes
        excess = _excess(plan, Measure(sizes, {}), budgets)
        if not excess:
            return plan
        repair = Repair(loaded, plan, sizes, call.no_split_module_classes)
        # The disk needs a folder that the caller may not have, and a quantized model refuses the CPU too.
        quantized = call.dtype is not None and not _is_floating_point(call.dtype)
        allowed = usable(budgets, [*plan.values(), *([] if quantized else ["cpu"])])
        repaired = repair.within(allowed, False, call.get("clean_result", True))
        if repaired is None:
            patch.warn_once(f"the device map is kept, though it exceeds max_memory by this many bytes: {excess}")
            return plan
        patch.fired()
        note_repaired(call.model, repaired)
        return type(plan)(repaired)


def _plan(call: Call) -> tuple[Any, list[Measure]]:
    """Runs a planner on the installed version's sizes. Also returns what it has asked about, as measured."""
    measured: list[Measure] = []
    token = _measured_for_planner.set(measured)
    try:
        return call.proceed(), measured
    finally:
        _measured_for_planner.reset(token)


def _excess(plan: Mapping[str, Any], counted: Measure, budgets: Mapping[Any, float]) -> dict[Any, float]:
    used: Counter[Any] = Counter()
    for name, device in plan.items():
        used[device] += counted.sizes.get(name, 0)
    for name, missing in counted.miscounted.items():
        used[device_in(plan, name)] += missing
    return {each: used[each] - size for each, size in budgets.items() if each != "disk" and used[each] > size}


def _budgets(max_memory: Any, balancing: tuple[Any, Mapping[Any, Any]] | None) -> dict[Any, float]:
    """A balanced share is no limit: what get_balanced_memory() has taken off a budget is still there."""
    budgets = in_bytes(max_memory)
    if balancing is None:
        return budgets
    whole, shares = map(in_bytes, balancing)
    return {each: size + max(0, whole.get(each, 0) - shares.get(each, 0)) for each, size in budgets.items()}


def _lists_its_tensors_as_usual(model: nn.Module) -> bool:
    """FSDP, for one, does not."""
    return getattr(type(model), "named_parameters", None) is nn.Module.named_parameters


def _is_floating_point(dtype: Any) -> bool:
    if isinstance(dtype, str):
        dtype = getattr(torch, dtype.replace("torch.", ""), None)
    return isinstance(dtype, torch.dtype) and dtype.is_floating_point
