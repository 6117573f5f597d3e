"""peft imports helpers that the accelerate it accepts does not have yet. Trainer imports peft, so it fails too."""

import gc
import sys

from hfpatch.bugs._shared.removed_names.import_only import absent_backend, names_that_peft_takes
from hfpatch.patching.handle import Patch


def clear_device_cache(garbage_collection: bool = False) -> None:
    import torch

    if garbage_collection:
        gc.collect()
    utils = sys.modules["accelerate.utils"]
    present = (name for name in ("xpu", "mlu", "npu", "mps") if getattr(utils, f"is_{name}_available", bool)())
    # torch.mps is not there before torch 2.0.
    getattr(torch, next(present, "cuda"), torch.cuda).empty_cache()


def apply(patch: Patch) -> None:
    checks = {
        "is_npu_available": absent_backend("npu", "torch_npu", "accelerate>=0.21.0"),
        "is_xpu_available": absent_backend("xpu", "intel_extension_for_pytorch", "accelerate>=0.20.0"),
    }
    patch.only_if(bool(names_that_peft_takes("peft_model.py", "accelerate.utils")), "peft is built another way")
    patch.add("accelerate.utils.memory:clear_device_cache", clear_device_cache, only_for="peft")
    for name, value in checks.items():
        patch.add(f"accelerate.utils:{name}", value, only_for="peft")
        patch.add(f"accelerate.utils.imports:{name}", value, only_for="peft")
