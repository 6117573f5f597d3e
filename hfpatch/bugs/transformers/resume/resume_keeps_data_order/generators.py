"""The process-wide random number generators, from which a user's sampler may draw."""

from __future__ import annotations

import random
from typing import Any, Callable

import numpy
import torch

_ACCESSORS: dict[str, tuple[Callable[[], Any], Callable[[Any], Any]]] = {
    "torch": (torch.get_rng_state, torch.set_rng_state),
    "numpy": (numpy.random.get_state, numpy.random.set_state),
    "python": (random.getstate, random.setstate),
}


def read_all() -> dict[str, Any]:
    return {name: read() for name, (read, _) in _ACCESSORS.items()}


def moved_since(states: dict[str, Any]) -> dict[str, Any]:
    """Those of the states that the generators are no longer in."""
    return {name: state for name, state in states.items() if not _same(state, _ACCESSORS[name][0]())}


def restore(states: dict[str, Any]) -> None:
    for name, state in states.items():
        _ACCESSORS[name][1](state)


def _same(first: Any, second: Any) -> bool:
    return torch.equal(first, second) if torch.is_tensor(first) else all(map(numpy.array_equal, first, second))
