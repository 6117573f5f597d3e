"""Trainer imports a hardware check that the accelerate it accepts does not have yet."""

from __future__ import annotations

import sys

from hfpatch.patching.handle import Patch
from hfpatch.patching.helpers.stand_ins import absent_backend


def apply(patch: Patch) -> None:
    patch.only_if(not hasattr(sys.modules["accelerate.utils"], "is_mlu_available"), "accelerate has the name")
    patch.add("accelerate.utils:is_mlu_available", absent_backend("torch_mlu", "accelerate>=0.29.0"))
    patch.fired()
