"""find_tied_parameters() misses a layer that its parent holds twice, and two names inside one module."""

from __future__ import annotations

from contextvars import ContextVar
from typing import Any

from torch import nn

from hfpatch.bugs.accelerate.device_maps._ties import tied_groups
from hfpatch.patching.handle import Original, Patch

_planning: ContextVar[bool] = ContextVar("planning", default=False)


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.utils.modeling:find_tied_parameters")
    def find_tied_parameters(original: Original, model: nn.Module, **kwargs: Any) -> Any:
        found = original(model, **kwargs)
        # The keywords serve its own recursion. FSDP, for one, lists its parameters in a way of its own.
        if kwargs or _planning.get() or getattr(type(model), "named_parameters", 0) is not nn.Module.named_parameters:
            return found
        groups = tied_groups(model, same_object=True)
        complete = _with_pairs(found, groups) if isinstance(found, dict) else _with_groups(found, groups)
        if complete == found:
            return found
        patch.fired()
        return type(found)(complete)

    # The planner never visits these names, and raises IndexError on a tie to one: the fixed release does.
    @patch.wrap("accelerate.utils.modeling:infer_auto_device_map")
    def infer_auto_device_map(original: Original, *args: Any, **kwargs: Any) -> Any:
        token = _planning.set(True)
        try:
            return original(*args, **kwargs)
        finally:
            _planning.reset(token)


def _with_groups(found: list[list[str]], groups: list[list[str]]) -> list[list[str]]:
    """In the release's own order, and then the new ones."""
    whole = {name: sorted(group) for group in groups for name in group}
    known = [whole.get(group[0], group) for group in found]
    return known + [whole[group[0]] for group in groups if whole[group[0]] not in known]


def _with_pairs(found: dict[str, str], groups: list[list[str]]) -> dict[str, str]:
    """Callers of the early releases expect one partner for a name, so a larger group becomes a chain."""
    return {**found, **{a: b for group in groups if group[0] not in found for a, b in zip(group, group[1:])}}
