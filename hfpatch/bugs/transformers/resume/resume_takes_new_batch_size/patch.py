"""A resumed run takes the checkpoint's batch size, which is only meant for auto_find_batch_size.

Opt-in, because such a run goes on exactly where it was. Upstream keeps the step at the new size, and so skips or
repeats samples. Here the step is converted, and the place in the data stays.
"""

from __future__ import annotations

import math
from contextvars import ContextVar
from typing import Any

from transformers.trainer import Trainer

from hfpatch.bugs.transformers._loop import (
    Role,
    around_attempts,
    hook_in_training,
    overheard_lengths,
    resumes,
    steps_per_epoch,
)
from hfpatch.patching.context import holding
from hfpatch.patching.handle import Call, Patch


class _Resized:
    def __init__(self, trainer: Trainer) -> None:
        self.trainer = trainer
        self.loader: Any = None


def apply(patch: Patch) -> None:
    resized: ContextVar[_Resized | None] = ContextVar("resized", default=None)
    length_of = overheard_lengths(patch)

    def as_asked(attempt: Call) -> Any:
        if not _is_overruled(attempt):
            return attempt.proceed()
        patch.fired()
        with holding(resized, _Resized(attempt.self)):
            return attempt.proceed(batch_size=attempt.self.args.train_batch_size)

    def note_loader(call: Call) -> Any:
        loader, run = call.proceed(), resized.get()
        if run is not None:
            run.loader = loader
        return loader

    @patch.wrap("transformers.trainer_callback:TrainerState.load_from_json")
    def load_from_json(call: Call) -> Any:
        state, run = call.proceed(), resized.get()
        batches = run and length_of(run.loader)
        if run and batches:
            state.train_batch_size = run.trainer.args.train_batch_size  # for the checkpoints to come
            _keep_place(run.trainer, state, batches)
        return state

    around_attempts(patch, Role.BATCH_SIZE, as_asked, resumes)
    hook_in_training(patch, "get_train_dataloader", Role.OBSERVER, note_loader, resumes)


def detect(patch: Patch) -> None:
    def observe(attempt: Call) -> Any:
        if _is_overruled(attempt):
            patch.met()
        return attempt.proceed()

    around_attempts(patch, Role.OBSERVER, observe, resumes)


def _is_overruled(attempt: Call) -> bool:
    args = attempt.self.args
    return (
        bool(attempt.resume_from_checkpoint)
        and not args.auto_find_batch_size
        and attempt.batch_size != args.train_batch_size
    )


def _keep_place(trainer: Trainer, state: Any, batches: int) -> None:
    """A run of max_steps keeps its step. So does one whose accumulation makes up for the new size."""
    args = trainer.args
    count = steps_per_epoch(batches, args)
    if args.max_steps > 0 or state.max_steps == math.ceil(args.num_train_epochs * count):
        return
    state.global_step = math.floor((state.epoch or 0) * count + 1e-6)
    if hasattr(trainer.lr_scheduler, "last_epoch"):
        trainer.lr_scheduler.last_epoch = state.global_step
