"""Tells the functions that load_checkpoint_in_model() calls which load they serve."""

from __future__ import annotations

from contextvars import ContextVar
from typing import Any, Callable

from accelerate.utils import modeling

from hfpatch.bugs.accelerate._checkpoint_loading import LOAD_CHECKPOINT, Loading
from hfpatch.patching.context import holding
from hfpatch.patching.handle import Call, Patch


def reads_with_torch() -> bool:
    """Before safetensors support, a shard passes through no function of accelerate's own."""
    return not hasattr(modeling, "load_state_dict")


def current_load(patch: Patch, concerns: Callable[[Call], bool]) -> Callable[[], Call | None]:
    """Returns a function that gives the load under way, if it has a device map and `concerns` the patch."""
    current: ContextVar[Call | None] = ContextVar("load", default=None)

    @patch.wrap(LOAD_CHECKPOINT, stage=Loading.VALUES)
    def load_checkpoint_in_model(call: Call) -> Any:
        with holding(current, call if call.device_map is not None and concerns(call) else None):
            return call.proceed()

    return current.get
