"""load_checkpoint_in_model() looks up tied weights in a device map that is None."""

from __future__ import annotations

from contextvars import ContextVar
from typing import Any

from hfpatch.bugs._shared.modules import has_empty_weights
from hfpatch.bugs.accelerate._checkpoint_loading import LOAD_CHECKPOINT, Loading
from hfpatch.patching.context import holding
from hfpatch.patching.handle import Call, Patch

_is_empty: ContextVar[bool] = ContextVar("is_empty", default=False)


def apply(patch: Patch) -> None:
    @patch.wrap(LOAD_CHECKPOINT, stage=Loading.DEVICE_MAP)
    def load_checkpoint_in_model(call: Call) -> Any:
        with holding(_is_empty, call.device_map is None and has_empty_weights(call.model)):
            return call.proceed()

    @patch.wrap("accelerate.utils.modeling:check_tied_parameters_on_same_device")
    def check_tied_parameters_on_same_device(call: Call) -> Any:
        if call.device_map is not None or not call.tied_params:
            return call.proceed()
        if _is_empty.get():  # the load would go through, and fill nothing
            patch.warn_once('a model with empty weights needs a device map to be loaded, such as {"": "cpu"}')
            return call.proceed()
        patch.fired()
        return None
