"""Trainer accepts data_seed, and shuffles without it. A resumed run keeps the order that it began with."""

from __future__ import annotations

from pathlib import Path

from transformers.trainer import Trainer

from hfpatch.bugs.transformers._loop import after_checkpoint
from hfpatch.bugs.transformers._seeded_order import seed_order
from hfpatch.patching.handle import Patch

_NOTE = "data_seed.txt"  # a file of its own, since save_only_model writes no random states


def apply(patch: Patch) -> None:
    def seed_for(trainer: Trainer, checkpoint: str | None) -> int | None:
        args = trainer.args
        is_seeded = Path(checkpoint, _NOTE).is_file() if checkpoint else args.data_seed != args.seed
        return args.data_seed if is_seeded or patch.opted_in else None

    seed_of = seed_order(patch, lambda train: train.self.args.data_seed is not None, seed_for)

    def leave_note(trainer: Trainer, folder: str) -> None:
        if seed_of(trainer) is not None and trainer.is_local_process_zero() and Path(folder).is_dir():
            Path(folder, _NOTE).write_text(f"{seed_of(trainer)}\n")

    after_checkpoint(patch, leave_note)
