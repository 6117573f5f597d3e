"""A retry with a smaller batch has more steps, but keeps the schedule and intervals of the attempt that failed."""

from __future__ import annotations

from typing import Any

from hfpatch.bugs.transformers._attempts import Attempt, around_attempts
from hfpatch.patching.handle import Patch

# The loop overwrites a ratio in these with a number of steps.
_INTERVALS = ("logging_steps", "eval_steps", "save_steps")


def apply(patch: Patch) -> None:
    def forgetting_on_failure(attempt: Attempt) -> Any:
        trainer = attempt.trainer
        had_scheduler = trainer.lr_scheduler is not None
        intervals = {name: getattr(trainer.args, name) for name in _INTERVALS}
        try:
            return attempt.run(attempt.batch_size)
        except RuntimeError:  # as all that accelerate retries are
            # DeepSpeed makes a scheduler each time, and a release that marks its own drops that itself.
            drops_it = trainer.args.deepspeed or hasattr(trainer, "_created_lr_scheduler")
            if trainer.lr_scheduler is not None and not had_scheduler and not drops_it:
                patch.fired()
                trainer.lr_scheduler = None
            if any(getattr(trainer.args, name) != value for name, value in intervals.items()):
                patch.fired()
                vars(trainer.args).update(intervals)
            raise

    around_attempts(patch, lambda trainer, resumes: trainer.args.auto_find_batch_size, forgetting_on_failure)
