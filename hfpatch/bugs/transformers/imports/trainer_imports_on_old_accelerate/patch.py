"""Trainer imports a hardware check that the accelerate it accepts does not have yet."""

from hfpatch.bugs._shared.removed_names.import_only import absent_backend
from hfpatch.patching.handle import Patch


def apply(patch: Patch) -> None:
    check = absent_backend("mlu", "torch_mlu", "accelerate>=0.29.0")
    patch.add("accelerate.utils:is_mlu_available", check, only_for="transformers.trainer")
