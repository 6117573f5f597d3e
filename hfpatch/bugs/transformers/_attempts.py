"""train() runs its loop once or, with auto_find_batch_size, until a batch size fits."""

from __future__ import annotations

import functools
from typing import Any, Callable, NamedTuple

from transformers.trainer import Trainer

from hfpatch.patching.handle import Original, Patch
from hfpatch.patching.legacy import argument, swapped


class Attempt(NamedTuple):
    trainer: Trainer
    batch_size: int
    checkpoint: str | None
    run: Callable[[int], Any]  # takes the batch size


def around_attempts(patch: Patch, concerns: Callable[[Trainer, bool], bool], around: Callable[[Attempt], Any]) -> None:
    """`concerns` is also told whether the run resumes. The loop is reached on the instance: subclasses replace it."""

    @patch.wrap("transformers.trainer:Trainer.train")
    def train(original: Original, self: Trainer, *args: Any, **kwargs: Any) -> Any:
        resumes = argument(args, kwargs, 0, "resume_from_checkpoint") or kwargs.get("model_path")
        if not concerns(self, bool(resumes)):
            return original(self, *args, **kwargs)
        loop = self._inner_training_loop

        @functools.wraps(loop)
        def attempt(batch_size: int, **options: Any) -> Any:
            checkpoint = options.get("resume_from_checkpoint")
            return around(Attempt(self, batch_size, checkpoint, lambda size: loop(batch_size=size, **options)))

        with swapped(self, "_inner_training_loop", attempt):
            return original(self, *args, **kwargs)
