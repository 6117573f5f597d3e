"""peft imports helpers that the accelerate it accepts does not have yet. Trainer imports peft, so it fails too."""

from __future__ import annotations

import gc
import sys

import torch

from hfpatch.patching.handle import Patch
from hfpatch.patching.helpers.stand_ins import absent_backend, names_that_peft_takes

_FILES = ("utils/loftq_utils.py", "utils/other.py")


def clear_device_cache(garbage_collection: bool = False) -> None:
    if garbage_collection:
        gc.collect()
    utils = sys.modules["accelerate.utils"]
    present = (name for name in ("xpu", "mlu", "npu", "mps") if getattr(utils, f"is_{name}_available", bool)())
    # torch.mps is not there before torch 2.0.
    getattr(torch, next(present, "cuda"), torch.cuda).empty_cache()


def apply(patch: Patch) -> None:
    helpers = {
        "accelerate.utils.memory:clear_device_cache": clear_device_cache,
        "accelerate.utils:is_npu_available": absent_backend("torch_npu", "accelerate>=0.21.0"),
        "accelerate.utils:is_xpu_available": absent_backend("intel_extension_for_pytorch", "accelerate>=0.20.0"),
    }
    for target, helper in helpers.items():
        module, _, name = target.partition(":")
        taken = [each for file in _FILES for each in names_that_peft_takes(file, module)]
        if name in taken and not hasattr(sys.modules[module], name):
            patch.add(target, helper)
    patch.only_if(bool(patch.changes), "accelerate has all that peft imports")
    patch.fired()
