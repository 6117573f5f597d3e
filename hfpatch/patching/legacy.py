"""Reads and changes a call on its way to the original function."""

from __future__ import annotations

import sys
from contextlib import contextmanager
from typing import Any, Callable, Dict, Iterator, Tuple

Args = Tuple[Any, ...]
Kwargs = Dict[str, Any]


def argument(args: Args, kwargs: Kwargs, position: int, name: str) -> Any:
    """The argument, however it was passed, or None."""
    return args[position] if position < len(args) else kwargs.get(name)


def with_argument(args: Args, kwargs: Kwargs, position: int, name: str, value: Any) -> tuple[Args, Kwargs]:
    if position < len(args):
        return (*args[:position], value, *args[position + 1 :]), kwargs
    return args, {**kwargs, name: value}


def untraced(function: Callable[..., Any]) -> Callable[..., Any]:
    """Keep torch.compile from tracing a walk over a model, on which its early releases crash."""
    disabled: list[Callable[..., Any]] = []

    def call(*args: Any, **kwargs: Any) -> Any:
        if not disabled:
            # Importing the compiler takes seconds, and nothing is traced before somebody has.
            disable = getattr(sys.modules.get("torch._dynamo"), "disable", None)
            if disable is None:
                return function(*args, **kwargs)
            disabled.append(disable(function))
        return disabled[0](*args, **kwargs)

    call.__wrapped__ = function  # type: ignore[attr-defined]
    return call


@contextmanager
def swapped(instance: object, name: str, value: Any) -> Iterator[None]:
    """Give one object's attribute another value for a while. Never for a global: threads share those."""
    own = vars(instance)
    before = {name: own[name]} if name in own else {}
    own[name] = value
    try:
        yield
    finally:
        del own[name]
        own.update(before)
