"""load_state_dict() and load_sharded_checkpoint() call torch.load() without a restriction that holds."""

from __future__ import annotations

from hfpatch.patching.handle import Patch
from hfpatch.patching.helpers.guarded_loads import Guard


def apply(patch: Patch) -> None:
    guard = Guard(patch, "weights-run-no-code")
    patch.wrap("transformers.modeling_utils:load_state_dict")(guard.weights)
    patch.wrap("transformers.modeling_utils:load_sharded_checkpoint")(guard.weights)
