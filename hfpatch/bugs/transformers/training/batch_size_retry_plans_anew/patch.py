"""A retry with a smaller batch has more steps, but keeps the schedule and intervals of the attempt that failed."""

from typing import Any

from accelerate.utils import memory
from transformers.trainer import Trainer

from hfpatch.bugs.transformers._loop import Role, around_attempts
from hfpatch.patching.handle import Call, Patch

# The loop overwrites a ratio in these with a number of steps.
_INTERVALS = ("logging_steps", "eval_steps", "save_steps")


def apply(patch: Patch) -> None:
    def forgetting_on_failure(attempt: Call) -> Any:
        trainer = attempt.self
        had_scheduler = trainer.lr_scheduler is not None
        intervals = {name: getattr(trainer.args, name) for name in _INTERVALS}
        try:
            return attempt.proceed()
        except RuntimeError as error:
            # With max_steps, the retry has as many steps as this attempt.
            if (
                trainer.args.auto_find_batch_size
                and trainer.args.max_steps <= 0
                and memory.should_reduce_batch_size(error)
            ):
                if not had_scheduler and _keeps_stale_schedule(trainer):
                    patch.fired()
                    trainer.lr_scheduler = None
                if any(getattr(trainer.args, name) != value for name, value in intervals.items()):
                    patch.fired()
                    vars(trainer.args).update(intervals)
            raise

    around_attempts(patch, Role.BATCH_SIZE, forgetting_on_failure, lambda train: train.self.args.auto_find_batch_size)


def _keeps_stale_schedule(trainer: Trainer) -> bool:
    args = trainer.args
    # DeepSpeed makes a scheduler each time, and a version that marks its own drops that itself.
    if trainer.lr_scheduler is None or args.deepspeed or hasattr(trainer, "_created_lr_scheduler"):
        return False
    ignores_length = args.lr_scheduler_type in ("constant", "constant_with_warmup", "inverse_sqrt")
    has_ratio = args.warmup_ratio > 0 and not args.warmup_steps and args.lr_scheduler_type != "constant"
    return not ignores_length or has_ratio
