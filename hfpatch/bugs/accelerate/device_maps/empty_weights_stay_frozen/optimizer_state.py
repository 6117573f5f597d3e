"""A run without the fix has trained the frozen parameters, so its saved optimizer has more of them than this one."""

from __future__ import annotations

from typing import Any, Container, Mapping, Sequence

import torch


def without_frozen(groups: Sequence[Any], saved: Mapping[str, Any], frozen_shapes: Container[Any]) -> Any:
    """The saved state less those parameters. None if it has no more, or if it is not certain which they are."""
    if len(groups) != len(saved["param_groups"]):
        return None
    shapes = {key: _shape(state) for key, state in saved["state"].items()}
    kept_groups, dropped = [], set()
    for group, saved_group in zip(groups, saved["param_groups"]):
        keys, wanted = list(saved_group["params"]), [each.shape for each in group["params"]]
        kept = keys if len(keys) == len(wanted) else _only_match(keys, shapes, wanted)
        if kept is None:
            return None
        dropped |= set(keys) - set(kept)
        kept_groups.append({**saved_group, "params": kept})
    if not dropped or any(shapes.get(key) is not None and shapes[key] not in frozen_shapes for key in dropped):
        return None
    state = {key: each for key, each in saved["state"].items() if key not in dropped}
    return {**saved, "state": state, "param_groups": kept_groups}


def _shape(state: Mapping[str, Any]) -> torch.Size | None:
    """Of the parameter that this state belongs to, where it shows."""
    shapes = {each.shape for each in state.values() if isinstance(each, torch.Tensor) and each.dim()}
    return shapes.pop() if len(shapes) == 1 else None


def _only_match(keys: list[Any], shapes: Mapping[Any, Any], wanted: list[Any]) -> list[Any] | None:
    """If the search from each end gives every parameter the same state, no other match exists."""
    trained = [key for key in keys if key in shapes]
    # A parameter that has got no gradient has no state, and that is all that many a frozen table shows of itself.
    for candidates in (trained, keys):
        forwards, backwards = _match(candidates, shapes, wanted), _match(candidates[::-1], shapes, wanted[::-1])
        if forwards is not None and backwards is not None:
            same = all(a == b or (a not in shapes and b not in shapes) for a, b in zip(forwards, backwards[::-1]))
            return forwards if same else None
    return None


def _match(keys: list[Any], shapes: Mapping[Any, Any], wanted: list[Any]) -> list[Any] | None:
    rest = iter(keys)
    found = [next((key for key in rest if shapes.get(key) in (None, shape)), None) for shape in wanted]
    return None if None in found else found
