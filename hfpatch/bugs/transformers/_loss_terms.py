"""What a loss is made of, as its autograd graph shows: that holds however the model or the script is written."""

from __future__ import annotations

import math
from typing import Any, Iterator, NamedTuple

import torch

_PASSING = ("Add", "Sub", "Neg", "ToCopy", "Clone", "Alias", "View", "Unsqueeze", "Stack")
_COMBINING = ("Mean", "Sum", "Gather")  # the last is DataParallel's vector of its replicas' losses
_REDUCTIONS = {1: "Mean", 2: "Sum"}  # torch's numbers for `reduction`
_MOST_NODES = 64


class Term(NamedTuple):
    """One summand. A factor is noted as a divisor, and 1 is left out."""

    combined_by: list[str]  # from the last operation to the first
    outer: list[float]  # the divisors after the last of those
    inner: list[float]  # and those before it

    @property
    def divisors(self) -> list[float]:
        return [*self.outer, *self.inner]


def terms_of(loss: torch.Tensor) -> list[Term]:
    terms = []
    for last, outer in _summands(_behind_ddp(loss.grad_fn, loss.output_nr)):
        term, waiting = Term([], outer, []), [last]
        for node in waiting:
            reduction = _REDUCTIONS.get(getattr(node, "_saved_reduction", 0))
            if reduction or _name(node) in _COMBINING:
                term.combined_by.append(reduction or _name(node))
            if _name(node) in _COMBINING and len(waiting) < _MOST_NODES:
                for earlier, inner in _summands(*_inputs(node)):
                    waiting.append(earlier)
                    term.inner.extend(inner)
        terms.append(term)
    return terms


def is_among(number: float, divisors: list[float]) -> bool:
    return any(math.isclose(each, number, rel_tol=1e-3) for each in divisors)


def _summands(*nodes: Any) -> Iterator[tuple[Any, list[float]]]:
    """The last operation of each, behind sums and factors, with the divisors on the way there."""
    waiting: list[tuple[Any, list[float]]] = [(each, []) for each in nodes if each is not None]
    for node, divisors in waiting:
        divisor = _divisor(node)
        if (divisor or _name(node) in _PASSING or _is_mean_of_one(node)) and len(waiting) < _MOST_NODES:
            more = [divisor] if divisor and divisor != 1 else []
            waiting += [(each, [*divisors, *more]) for each in _inputs(node)]
        else:
            yield node, divisors


def _divisor(node: Any) -> float | None:
    operand: Any = getattr(node, "_saved_other", None) if _name(node) in ("Div", "Mul") else None
    if not (isinstance(operand, (int, float)) or (torch.is_tensor(operand) and not operand.dim())):
        return None
    # A Python number is saved as a special tensor, which cannot be read directly under a dispatch mode.
    number = (torch.ones((), dtype=torch.float64, device="cpu") * operand).item()
    return None if not number else number if _name(node) == "Div" else 1 / number


def _inputs(node: Any) -> list[Any]:
    return [each for each in (_behind_ddp(*edge) for edge in node.next_functions) if each is not None]


def _behind_ddp(node: Any, output: int) -> Any:
    """DDP leads all of a model's outputs through one node, in their order."""
    is_sink = _name(node) == "_DDPSink" and output < len(node.next_functions)
    return node.next_functions[output][0] if is_sink else node


def _is_mean_of_one(node: Any) -> bool:
    """Scripts call mean() on a scalar, in case DataParallel has made a vector of it."""
    return _name(node) == "Mean" and getattr(node, "_saved_self_sym_sizes", None) == ()


def _name(node: Any) -> str:
    return type(node).__name__.partition("Backward")[0]
