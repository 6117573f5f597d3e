"""A resumed run starts from the full batch size again, has fewer steps at that size, and takes itself for finished.

A new field in trainer_state.json would make the checkpoint unloadable without hfpatch. The number of steps that
it planned tells the batch size just as well.
"""

import json
import math
from pathlib import Path
from typing import Any, Iterator

import accelerate
from packaging.version import Version

from hfpatch.bugs.transformers._loop import Role, around_attempts, overheard_lengths, resumes, steps_per_epoch
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    length_of = overheard_lengths(patch)

    def at_saved_size(attempt: Call) -> Any:
        args, samples = attempt.self.args, length_of(attempt.self.train_dataset)
        file = Path(attempt.resume_from_checkpoint or "", "trainer_state.json")
        if not (attempt.resume_from_checkpoint and _searches(args) and samples and file.is_file()):
            return attempt.proceed()
        state, full = json.loads(file.read_text()), args.train_batch_size
        # The script may ask for more or fewer epochs now. The checkpoint has its own number, rounded up.
        is_same = math.ceil(args.num_train_epochs) == state["num_train_epochs"]
        epochs = args.num_train_epochs if is_same else state["num_train_epochs"]
        plans = ((size, math.ceil(epochs * _steps(args, samples, size))) for size in _sizes_tried(full))
        saved = next((size for size, steps in plans if steps == state["max_steps"]), full)
        if attempt.batch_size <= saved or "train_batch_size" in state:
            return attempt.proceed()
        patch.fired()
        return attempt.proceed(batch_size=saved)

    around_attempts(patch, Role.BATCH_SIZE, at_saved_size, lambda train: resumes(train) and _searches(train.self.args))


def _searches(args: Any) -> bool:
    return args.auto_find_batch_size and args.max_steps <= 0


def _sizes_tried(full: int) -> Iterator[int]:
    """By the installed accelerate, and then by the others, which may have written the checkpoint."""
    halves_first = Version(accelerate.__version__).release < (1, 9)
    for factor in (0.5, 0.9) if halves_first else (0.9, 0.5):
        size = full
        while size:
            yield size
            size = int(size * factor)


def _steps(args: Any, samples: int, batch_size: int) -> int:
    """Of one epoch, by arithmetic: making the data loader would draw random numbers."""
    batches = samples / (batch_size * args.world_size)
    whole = math.floor(batches) if args.dataloader_drop_last else math.ceil(batches)
    return steps_per_epoch(whole, args)
