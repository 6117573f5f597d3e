"""Tells the functions that load_checkpoint_in_model() calls which load they serve."""

from __future__ import annotations

from typing import Callable

from accelerate.utils import modeling

from hfpatch.bugs.accelerate._checkpoint_loading import LOAD_CHECKPOINT, Loading
from hfpatch.patching.context import call_under_way
from hfpatch.patching.handle import Call, Patch


def reads_with_torch() -> bool:
    """Before safetensors support, a shard passes through no function of accelerate's own."""
    return not hasattr(modeling, "load_state_dict")


def current_load(patch: Patch, concerns: Callable[[Call], bool]) -> Callable[[], Call | None]:
    """Returns a function that gives the load under way, if it has a device map and `concerns` the patch."""
    current = call_under_way(patch, LOAD_CHECKPOINT, stage=Loading.VALUES)
    return lambda: load if (load := current()) and load.device_map is not None and concerns(load) else None
