"""Trainer() takes the first GPU of a device map, and raises IndexError if the map names none.

That check stands inline in the constructor. Such a map is None until the check is past, and before any other code runs.
"""

from __future__ import annotations

from contextlib import ExitStack
from contextvars import ContextVar
from typing import Any

from hfpatch.patching.context import holding
from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.stages import Nesting

_MAP = "hf_device_map"


def apply(patch: Patch) -> None:
    restoring: ContextVar[ExitStack | None] = ContextVar("restoring", default=None)

    def hide_map_without_gpu(model: Any, restore: ExitStack) -> None:
        device_map = getattr(model, _MAP, None)
        if device_map is not None and all(device in ("cpu", "disk") for device in device_map.values()):
            patch.fired()
            own = vars(model)  # a peft wrapper has none, and answers with that of the model inside it
            restore.callback(own.__setitem__, _MAP, device_map) if _MAP in own else restore.callback(own.pop, _MAP)
            own[_MAP] = None

    @patch.wrap("transformers.trainer:Trainer.__init__")
    def __init__(call: Call) -> Any:
        with ExitStack() as restore:
            hide_map_without_gpu(call.model, restore)
            with holding(restoring, restore):
                return call.proceed()

    @patch.wrap("transformers.trainer:Trainer.call_model_init")
    def call_model_init(call: Call) -> Any:
        model, restore = call.proceed(), restoring.get()
        if restore is not None:
            hide_map_without_gpu(model, restore)
        return model

    # The first two calls that the constructor makes after its check.
    @patch.wrap("transformers.trainer:Trainer._move_model_to_device", stage=Nesting.OUTERMOST)
    @patch.wrap("transformers.trainer_callback:CallbackHandler.__init__")
    def past_the_check(call: Call) -> Any:
        restore = restoring.get()
        if restore is not None:
            restore.close()
        return call.proceed()
