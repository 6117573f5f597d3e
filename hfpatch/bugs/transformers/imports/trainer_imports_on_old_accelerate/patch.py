"""Trainer imports a hardware check that the accelerate it accepts does not have yet."""

from __future__ import annotations

import sys
from typing import Any

from hfpatch.bugs._shared.removed_names.import_only import absent_backend
from hfpatch.patching.handle import Patch


def apply(patch: Patch) -> None:
    patch.only_if(not hasattr(sys.modules["accelerate.utils"], "is_mlu_available"), "accelerate has the name")

    def look_up(name: str) -> Any:
        """Other code tries such an import to tell the versions apart."""
        spec = getattr(sys.modules.get("transformers.trainer"), "__spec__", None)
        if name != "is_mlu_available" or not getattr(spec, "_initializing", False):
            raise AttributeError(f"module 'accelerate.utils' has no attribute {name!r}")
        return absent_backend("mlu", "torch_mlu", "accelerate>=0.29.0")

    patch.add("accelerate.utils:__getattr__", look_up)
    patch.fired()
