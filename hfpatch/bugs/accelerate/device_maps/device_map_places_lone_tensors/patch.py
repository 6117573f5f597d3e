"""infer_auto_device_map() asks a parameter or buffer that does not fit for its children."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Any

from torch import nn

from hfpatch.patching.handle import Original, Patch
from hfpatch.patching.legacy import swapped


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.utils.modeling:infer_auto_device_map")
    def infer_auto_device_map(original: Original, model: nn.Module, *args: Any, **kwargs: Any) -> Any:
        try:
            return original(model, *args, **kwargs)
        except AttributeError as error:
            if "has no attribute 'named_children'" not in str(error):
                raise
        patch.fired()
        with ExitStack() as childless:
            for tensor in (*model.parameters(), *model.buffers()):
                childless.enter_context(swapped(tensor, "named_children", tuple))
            return original(model, *args, **kwargs)
