"""A resumed run starts from the full batch size again, has fewer steps at that size, and takes itself for finished.

A new field in trainer_state.json would make the checkpoint unloadable without hfpatch. The number of steps that
it planned tells the batch size just as well.
"""

from __future__ import annotations

import json
import math
from pathlib import Path
from typing import Any

from transformers.trainer import Trainer
from transformers.trainer_utils import has_length

from hfpatch.bugs.transformers._attempts import Attempt, around_attempts
from hfpatch.patching.handle import Patch


def apply(patch: Patch) -> None:
    def at_saved_size(attempt: Attempt) -> Any:
        trainer, file = attempt.trainer, Path(attempt.checkpoint or "", "trainer_state.json")
        state = json.loads(file.read_text()) if file.is_file() else {}
        full = trainer.args.train_batch_size
        halves = (full >> times for times in range(full.bit_length()))
        saved = next((size for size in halves if _steps(trainer, size) == state.get("max_steps")), full)
        if saved == full or "train_batch_size" in state:
            return attempt.run(attempt.batch_size)
        if _steps(trainer, full) <= state["global_step"] < state["max_steps"]:
            patch.fired()
            return attempt.run(max(attempt.batch_size * saved // full, 1))
        # Steps remain, so the run searches as it did the first time. That also repeats its order of the data.
        result = attempt.run(attempt.batch_size)
        if attempt.batch_size > saved:
            patch.warn_once(
                f"the checkpoint had a batch size of {saved}, but the run went on with {attempt.batch_size}"
            )
        return result

    def concerns(trainer: Trainer, resumes: bool) -> bool:
        by_epochs = trainer.args.max_steps <= 0 and has_length(trainer.train_dataset)
        return resumes and trainer.args.auto_find_batch_size and by_epochs

    around_attempts(patch, concerns, at_saved_size)


def _steps(trainer: Trainer, batch_size: int) -> int:
    """By arithmetic: making the data loader would draw random numbers."""
    args = trainer.args
    batches = len(trainer.train_dataset) / (batch_size * args.world_size)
    whole = math.floor(batches) if args.dataloader_drop_last else math.ceil(batches)
    return math.ceil(args.num_train_epochs * max(whole // args.gradient_accumulation_steps, 1))
