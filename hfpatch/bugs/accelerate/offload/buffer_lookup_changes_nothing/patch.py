"""get_non_persistent_buffers() adds the children's names to the module's own set, and buffers drop out of saves."""

from __future__ import annotations

from typing import Any

from torch import nn

from hfpatch.bugs.accelerate.device_maps._declared_ties import copy_of
from hfpatch.patching.handle import Original, Patch
from hfpatch.patching.legacy import argument


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.utils.modeling:get_non_persistent_buffers")
    def get_non_persistent_buffers(original: Original, module: nn.Module, *args: Any, **kwargs: Any) -> Any:
        if not argument(args, kwargs, 0, "recurse"):
            return original(module, *args, **kwargs)
        own = module._non_persistent_buffers_set
        found = original(copy_of(module, _non_persistent_buffers_set=set(own)), *args, **kwargs)
        if any(name in found and name not in own for name in module._buffers):
            patch.fired()
        return found
