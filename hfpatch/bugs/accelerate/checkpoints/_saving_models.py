"""Tells the methods that save_model() calls which call they serve."""

from __future__ import annotations

from contextvars import ContextVar
from typing import Any, Callable

from hfpatch.patching.context import holding
from hfpatch.patching.handle import Call, Patch


def current_save(patch: Patch) -> Callable[[], Call | None]:
    current: ContextVar[Call | None] = ContextVar("save", default=None)

    @patch.wrap("accelerate.accelerator:Accelerator.save_model")
    def save_model(call: Call) -> Any:
        with holding(current, call):
            return call.proceed()

    return current.get
