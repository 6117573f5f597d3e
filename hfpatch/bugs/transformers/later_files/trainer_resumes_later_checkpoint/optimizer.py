"""Fits a later version's optimizer state to this run's optimizer. torch matches parameters by their place alone."""

from __future__ import annotations

import re
from typing import Any

import torch

from hfpatch.bugs.transformers.later_files._versions import SERIES, series

_UNDECAYED = re.compile(r"bias|layernorm|rmsnorm|(^|[._])norm($|\.)")


def fitted(saved: dict[str, Any], optimizer: Any, model: torch.nn.Module, writer: tuple[int, ...]) -> dict[str, Any]:
    own, groups = optimizer.param_groups, saved.get("param_groups", ())
    as_saved = _as_saved([each["params"] for each in own], [len(each["params"]) for each in groups], model)
    if as_saved is None:  # torch says that it does not fit
        return saved
    if groups[0].get("weight_decay") != groups[-1].get("weight_decay"):
        for group, parameters in zip(own, as_saved):
            group["params"][:] = parameters
    if SERIES < (4, 31) <= writer:
        as_saved = [_with_up_before_down(each, model) for each in as_saved]
    numbers = {id(each): n for some, group in zip(as_saved, groups) for each, n in zip(some, group["params"])}
    settings = map(_with_own_settings, groups, own) if writer > SERIES else groups
    renumbered = [
        {**one, "params": [numbers[id(each)] for each in group["params"]]} for one, group in zip(settings, own)
    ]
    return {**saved, "param_groups": renumbered}


def _as_saved(own: list[list[Any]], sizes: list[int], model: torch.nn.Module) -> list[list[Any]] | None:
    """Trainer makes one group with weight decay and one without. Later versions put more into the second."""
    if sizes == [len(each) for each in own]:
        return [list(each) for each in own]
    if len(own) != 2:
        return None
    decayed, spared = ({id(each) for each in group} for group in own)
    later: list[list[Any]] = [[], []]
    for name, each in model.named_parameters():
        if id(each) in decayed or id(each) in spared:
            later[id(each) in spared or bool(_UNDECAYED.search(name.lower()))].append(each)
    return later if sizes == [len(each) for each in later] else None


def _with_up_before_down(parameters: list[Any], model: torch.nn.Module) -> list[Any]:
    """transformers 4.31 changed the order in which Llama's MLP defines its layers."""
    places = {id(each): place for place, each in enumerate(parameters)}
    ordered = list(parameters)
    for mlp in (each for each in model.modules() if type(each).__name__ == "LlamaMLP"):
        later = [each for layer in (mlp.up_proj, mlp.down_proj) for each in layer.parameters() if id(each) in places]
        for place, each in zip(sorted(places[id(each)] for each in later), later):
            ordered[place] = each
    return ordered


def _with_own_settings(saved: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    on_cpu = any(each.device.type == "cpu" for each in own["params"])
    lacks_kernel = saved.get("fused") and on_cpu and series(torch.__version__) < (2, 4)
    return {**own, **saved, **({"fused": own.get("fused")} if lacks_kernel else {})}
