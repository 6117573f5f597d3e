"""load_state() knows the accelerator and load_accelerator_state() knows the folder. Some patches need both."""

from __future__ import annotations

from contextvars import ContextVar
from typing import Any, Callable

from accelerate import Accelerator

from hfpatch.patching.context import holding
from hfpatch.patching.handle import Call, Patch


def who_is_loading(patch: Patch) -> Callable[[], Accelerator | None]:
    """Returns a function that names the accelerator whose load_state() is under way."""
    loading: ContextVar[Accelerator | None] = ContextVar("loading", default=None)

    @patch.wrap("accelerate.accelerator:Accelerator.load_state")
    def load_state(call: Call) -> Any:
        with holding(loading, call.self):
            return call.proceed()

    return loading.get
