"""Finds the weights that a later transformers has saved under other names. Most have moved in or out of a container."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from typing import Any, Collection

_TOWERS = frozenset(("text_model", "vision_model", "language_model"))
_SPELLINGS = {
    ".layers.": ".layer.",
    ".parametrizations.weight.original0": ".weight_g",
    ".parametrizations.weight.original1": ".weight_v",
}


def tensors_of(model: Any) -> dict[str, Any]:
    """As state_dict() has them, which the user's class may have its own of."""
    return {
        f"{path}.{name}".lstrip("."): tensor
        for path, module in model.named_modules(remove_duplicate=False)
        for name, tensor in (*module._parameters.items(), *module._buffers.items())
        if tensor is not None and name not in module._non_persistent_buffers_set
    }


def own_names(strays: Collection[str], lacking: Collection[str], prefix: str = "") -> dict[str, str]:
    """For each saved name that the model has not, the one name without a value that it can only have meant."""
    by_core = defaultdict(list)
    for name in lacking:
        by_core[_core(name, prefix)].append(name)
    fitting = {name: [each for each in by_core[_core(name, prefix)] if _same_tower(name, each)] for name in strays}
    claims = Counter(each for names in fitting.values() for each in names)
    return {name: names[0] for name, names in fitting.items() if len(names) == 1 and claims[names[0]] == 1}


def in_one_layer(strays: Collection[str], lacking: Collection[str]) -> tuple[str, str] | None:
    """One of each with the same layer's number. Loading a model under another head leaves no such pair."""
    by_layer = {_layer_of(name): name for name in sorted(strays, reverse=True)}
    by_layer.pop(None, None)
    return next(((by_layer[_layer_of(name)], name) for name in sorted(lacking) if _layer_of(name) in by_layer), None)


def outside_layers(strays: Collection[str], lacking: Collection[str]) -> tuple[str, str] | None:
    """One of each in no layer, and of one kind: two weights, say. More or fewer layers leave no such pair."""
    by_kind = {name.rpartition(".")[2]: name for name in sorted(strays, reverse=True) if _layer_of(name) is None}
    kinds = ((name.rpartition(".")[2], name) for name in sorted(lacking) if _layer_of(name) is None)
    return next(((by_kind[kind], name) for kind, name in kinds if kind in by_kind), None)


def _core(name: str, prefix: str) -> tuple[str, ...]:
    name = f".{name}"
    for later, earlier in _SPELLINGS.items():
        name = name.replace(later, earlier)
    return tuple(part for part in name.split(".") if part not in _TOWERS and part not in ("model", prefix))


def _same_tower(one: str, other: str) -> bool:
    first, second = _TOWERS.intersection(one.split(".")), _TOWERS.intersection(other.split("."))
    return first <= second or second <= first


def _layer_of(name: str) -> str | None:
    match = re.search(r"(?:^|\.)(?:h|layers?|blocks?|stages)\.(\d+)\.", name)
    return match[1] if match else None
