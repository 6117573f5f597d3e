"""What a loss is made of, as its autograd graph shows: that holds however the model or the script is written."""

from __future__ import annotations

import math
from typing import Any, Iterator

import torch

_PASSING = ("Add", "Sub", "Neg", "ToCopy", "Clone", "Alias", "View", "Unsqueeze", "Stack", "Gather")
_MOST_NODES = 64
_MEAN = 1  # torch's number for reduction="mean"


def terms_of(loss: torch.Tensor) -> list[Any]:
    """The last operation of each summand. DataParallel's vector has the summands of all replicas."""
    waiting, terms = [loss.grad_fn], []
    for node in waiting:
        if _name(node) in _PASSING and len(waiting) < _MOST_NODES:
            waiting += _inputs(node)
        elif node is not None:
            terms.append(node)
    return terms


def is_mean(term: Any) -> bool:
    return _name(term) == "Mean" or getattr(term, "_saved_reduction", None) == _MEAN


def divides_by(term: Any, number: float) -> bool:
    """Also behind further factors, such as a weight."""
    return any(math.isclose(each, number, rel_tol=1e-3) for each in _divisors(term))


def _divisors(term: Any) -> Iterator[float]:
    operand: Any = getattr(term, "_saved_other", None) if _name(term) in ("Div", "Mul") else None
    is_number = isinstance(operand, (int, float)) or (torch.is_tensor(operand) and not operand.dim())
    # A Python number is saved as a special tensor, which cannot be read directly under a dispatch mode.
    number = (torch.ones((), dtype=torch.float64, device="cpu") * operand).item() if is_number else 0
    if number:
        yield number if _name(term) == "Div" else 1 / number
        for each in _inputs(term):
            yield from _divisors(each)


def _inputs(node: Any) -> list[Any]:
    return [each for each, _ in node.next_functions if each is not None]


def _name(node: Any) -> str:
    return type(node).__name__.partition("Backward")[0]
