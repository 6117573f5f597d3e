"""A run without the fix has trained the frozen parameters. Its saved optimizer shows which, and they go on training."""

from __future__ import annotations

from typing import Any, Iterator, Mapping, NamedTuple, Sequence

import torch
from torch import nn


class Trained(NamedTuple):
    parameter: nn.Parameter
    group: int
    position: int  # in the saved group


def trained_before(
    groups: Sequence[Any], saved: Mapping[str, Any], in_order: Sequence[nn.Parameter], frozen: set[int]
) -> list[Trained] | None:
    """`in_order` are the models' parameters, and `frozen` has ids. None if the saved optimizer is another one."""
    if len(groups) != len(saved["param_groups"]):
        return None
    held = {id(each) for group in groups for each in group["params"]}
    found: list[Trained] = []
    for number, (group, saved_group) in enumerate(zip(groups, saved["param_groups"])):
        states = [saved["state"].get(key) for key in saved_group["params"]]
        spare = frozen - held - {id(each.parameter) for each in found}
        matched: list[nn.Parameter] = []
        room = len(states) - len(group["params"])
        for each in _merged(group["params"], in_order, spare):
            if id(each) not in spare or (room > 0 and _fits(states[len(matched)], each)):
                matched.append(each)
                room -= id(each) in spare
        if room or not all(map(_fits, states, matched)):
            return None
        was_trained = (id(each) in spare or (id(each) in frozen and state) for each, state in zip(matched, states))
        found += [Trained(matched[position], number, position) for position, yes in enumerate(was_trained) if yes]
    return found


def without(trained: Sequence[Trained], saved: Mapping[str, Any]) -> dict[str, Any]:
    dropped = {saved["param_groups"][each.group]["params"][each.position] for each in trained}
    groups = [
        {**each, "params": [key for key in each["params"] if key not in dropped]} for each in saved["param_groups"]
    ]
    return {**saved, "param_groups": groups, "state": {k: v for k, v in saved["state"].items() if k not in dropped}}


def _merged(own: Sequence[nn.Parameter], in_order: Sequence[nn.Parameter], spare: set[int]) -> Iterator[nn.Parameter]:
    """The group's parameters, with the spare ones where the model has them."""
    places = {id(each): place for place, each in enumerate(in_order)}
    waiting = [each for each in in_order if id(each) in spare]
    last = max((number for number, each in enumerate(own) if id(each) in places), default=-1)
    for number, each in enumerate(own):
        while waiting and (number > last or places[id(waiting[0])] < places.get(id(each), -1)):
            yield waiting.pop(0)
        yield each
    yield from waiting


def _fits(state: Any, parameter: nn.Parameter) -> bool:
    """As far as the state shows a shape."""
    values = state.values() if isinstance(state, Mapping) else ()
    shapes = {each.shape for each in values if isinstance(each, torch.Tensor) and each.dim()}
    return len(shapes) != 1 or parameter.shape in shapes
