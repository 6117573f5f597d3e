"""Lets one wrapped function tell those that it calls what is under way."""

from __future__ import annotations

import functools
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Callable, Iterator, TypeVar

from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.stages import Nesting, Stage

Value = TypeVar("Value")


@contextmanager
def holding(variable: ContextVar[Value], value: Value) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def call_under_way(patch: Patch, *targets: str, stage: Stage = Nesting.ANY) -> Callable[[], Any]:
    """Returns a function that gives the innermost running call of these, or None."""
    current = _variable(patch.id, targets)

    def note(call: Call) -> Any:
        with holding(current, call):
            return call.proceed()

    for target in targets:
        patch.wrap(target, stage)(note)
    return current.get


@functools.lru_cache(maxsize=None)
def _variable(patch_id: str, targets: tuple[str, ...]) -> ContextVar[Call | None]:
    """The same one when a patch is applied again, since its earlier fixes stay."""
    return ContextVar(patch_id, default=None)
