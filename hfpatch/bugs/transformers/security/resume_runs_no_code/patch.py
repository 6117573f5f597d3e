"""Trainer reads a checkpoint with torch.load(), and no restriction that holds."""

from __future__ import annotations

from typing import Any

from transformers.trainer import Trainer

from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.helpers.guarded_loads import Guard
from hfpatch.patching.helpers.run_state import RunState

_SHARDED = ("deepspeed", "fsdp", "is_deepspeed_enabled", "is_fsdp_enabled")


def apply(patch: Patch) -> None:
    guard = Guard(patch, "resume-runs-no-code")

    def load_state(call: Call) -> Any:
        return guard.run(call, RunState([call.self.optimizer, call.self.lr_scheduler]))

    def unless_sharded(call: Call) -> Any:
        """DeepSpeed and FSDP pickle objects of their own."""
        is_sharded = any(getattr(call.self, name, None) for name in _SHARDED) or call.self.args.deepspeed
        return call.proceed() if is_sharded else load_state(call)

    patch.wrap("transformers.trainer:Trainer._load_rng_state")(load_state)
    patch.wrap("transformers.trainer:Trainer._load_from_checkpoint")(unless_sharded)
    patch.wrap("transformers.trainer:Trainer._load_best_model")(unless_sharded)
    patch.wrap("transformers.trainer:Trainer._load_optimizer_and_scheduler")(unless_sharded)
    if hasattr(Trainer, "_load_scaler"):
        patch.wrap("transformers.trainer:Trainer._load_scaler")(load_state)
