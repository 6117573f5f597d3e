"""Trainer reads a checkpoint with torch.load(), and no restriction that holds."""

from typing import Any

from transformers import trainer as trainer_module
from transformers.trainer import Trainer

from hfpatch.bugs._shared.safe_loading.allowed_in_checkpoints import RunState
from hfpatch.bugs._shared.safe_loading.guarded_loads import Guard
from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.stages import Nesting

_SHARDED = ("deepspeed", "fsdp", "is_deepspeed_enabled", "is_fsdp_enabled")


def apply(patch: Patch) -> None:
    guard = Guard(patch)

    def load_state(call: Call) -> Any:
        trainer = call.self
        is_sharded = any(getattr(trainer, name, None) for name in _SHARDED) or bool(trainer.args.deepspeed)
        return guard.run(call, RunState([trainer.optimizer, trainer.lr_scheduler], [trainer.model], is_sharded))

    def load_engine(call: Call) -> Any:
        if not (call.get("checkpoint_path") or call.get("resume_from_checkpoint")):
            return call.proceed()
        return guard.run(call, RunState([call.get("deepspeed_engine")], sharded=True))

    patch.wrap("transformers.trainer:Trainer._load_rng_state", Nesting.OUTER)(load_state)
    patch.wrap("transformers.trainer:Trainer._load_from_checkpoint", Nesting.OUTER)(load_state)
    patch.wrap("transformers.trainer:Trainer._load_best_model", Nesting.OUTER)(load_state)
    patch.wrap("transformers.trainer:Trainer._load_optimizer_and_scheduler", Nesting.OUTER)(load_state)
    if hasattr(Trainer, "_load_scaler"):
        patch.wrap("transformers.trainer:Trainer._load_scaler", Nesting.OUTER)(load_state)
    if hasattr(trainer_module, "deepspeed_load_checkpoint"):
        patch.wrap("transformers.trainer:deepspeed_load_checkpoint")(load_engine)
    else:
        patch.wrap("transformers.trainer:deepspeed_init")(load_engine)
