"""find_tied_parameters() misses a layer that its parent holds twice, and two names inside one module."""

from __future__ import annotations

import sys
from contextvars import ContextVar
from typing import Any

from torch import nn

from hfpatch.bugs._shared.modules import saved_tensors
from hfpatch.bugs.accelerate._planning import PLAN, Planner
from hfpatch.bugs.accelerate._tied_weights import tied_groups
from hfpatch.patching.context import holding
from hfpatch.patching.handle import Call, Patch

_as_installed: ContextVar[bool] = ContextVar("as_installed", default=False)


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.utils.modeling:find_tied_parameters")
    def find_tied_parameters(call: Call) -> Any:
        found, model = call.proceed(), call.model
        # The keywords serve its own recursion. FSDP, for one, lists its parameters in a way of its own.
        unusual = getattr(type(model), "named_parameters", None) is not nn.Module.named_parameters
        if call.kwargs or unusual or _as_installed.get():
            return found
        groups = tied_groups(model, same_object=True)
        complete = _with_pairs(found, groups) if isinstance(found, dict) else _with_groups(found, groups)
        if complete == found or _is_being_loaded_by_transformers(model):
            return found
        patch.acted()  # dispatch_model() asks too, and mostly does the same with either answer
        return type(found)(complete)

    def as_installed(call: Call) -> Any:
        with holding(_as_installed, True):
            return call.proceed()

    # The planner never visits these names, and raises IndexError on them, as in the fixed version.
    patch.wrap(PLAN, stage=Planner.MODEL)(as_installed)
    if "accelerate.utils.bnb" in sys.modules:  # it would leave such a layer unquantized
        patch.wrap("accelerate.utils.bnb:get_keys_to_not_convert")(as_installed)


def _is_being_loaded_by_transformers(model: nn.Module) -> bool:
    """from_pretrained() goes by the answer when it chooses what to quantize, and which maps to warn of."""
    parameters = (each for _, each in saved_tensors(model) if isinstance(each, nn.Parameter))
    return hasattr(type(model), "base_model_prefix") and all(each.is_meta for each in parameters)


def _with_groups(found: list[list[str]], groups: list[list[str]]) -> list[list[str]]:
    """In the installed version's order, and then the new ones."""
    whole = {name: sorted(group) for group in groups for name in group}
    known = [whole.get(group[0], group) for group in found]
    return known + [whole[group[0]] for group in groups if whole[group[0]] not in known]


def _with_pairs(found: dict[str, str], groups: list[list[str]]) -> dict[str, str]:
    """Callers of the early versions expect one partner for a name, so a larger group becomes a chain."""
    return {**found, **{a: b for group in groups if group[0] not in found for a, b in zip(group, group[1:])}}
