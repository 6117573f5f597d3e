"""Trainer plans only whole accumulation cycles, so an epoch's last batches are dropped or spill into the next.

The loop is not replaced. Its data loader is filled up to whole cycles with blanks, which training_step() skips.
The number of steps, the schedule and the place to resume from all follow from the loader's length.
"""

from typing import Any

import torch
from transformers import trainer as library
from transformers.trainer_utils import has_length

from hfpatch.bugs.transformers._loop import (
    Role,
    hook_in_training,
    in_use,
    method_hook,
    on_train_begin,
    overheard_lengths,
    steps_per_epoch,
)
from hfpatch.bugs.transformers.training._backends import foreign_backend
from hfpatch.bugs.transformers.training.accumulation_uses_every_batch.blanks import Blank, FilledLoader
from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.stages import Nesting


def apply(patch: Patch) -> None:
    length_of = overheard_lengths(patch)

    def fill(call: Call) -> Any:
        loader, trainer = call.proceed(), call.self
        cycle = trainer.args.gradient_accumulation_steps
        batches = length_of(loader) if trainer.is_in_train and cycle > 1 and has_length(loader) else None
        if not batches or batches % cycle == 0:
            return loader
        if foreign_backend(trainer):
            patch.warn_once(f"with {foreign_backend(trainer)}, an epoch's last batches are left as they are")
            return loader
        patch.fired()
        skipping_blanks.attach(trainer)
        return FilledLoader(loader, batches, -batches % cycle)

    def skip_blank(call: Call) -> Any:
        return torch.zeros((), device=call.self.args.device) if type(call.inputs) is Blank else call.proceed()

    def may_accumulate(train: Call) -> bool:
        return train.self.args.gradient_accumulation_steps > 1 or train.trial is not None  # a trial may set it

    hook_in_training(patch, "get_train_dataloader", Role.BLANK_BATCHES, fill, may_accumulate)
    skipping_blanks = method_hook(patch, "training_step", Role.BLANK_BATCHES, skip_blank)

    if getattr(library, "skip_first_batches", None) is not None:  # otherwise the loop reads and drops them

        @patch.wrap("accelerate.data_loader:skip_first_batches", stage=Nesting.OUTER)
        def skip_first_batches(call: Call) -> Any:
            filled = call.dataloader
            if type(filled) is not FilledLoader:
                return call.proceed()
            return FilledLoader(
                call.proceed(dataloader=filled.loader), filled.batches - call.num_batches, filled.blanks
            )


def detect(patch: Patch) -> None:
    length_of = overheard_lengths(patch)

    def check_plan(event: Call) -> None:
        args, batches = event.args, length_of(in_use(event, "train_dataloader")) or 0
        if batches % args.gradient_accumulation_steps and not (args.deepspeed or args.fsdp):
            # A run that ends inside its first epoch, or whose only epoch is one short cycle, loses nothing.
            has_whole_cycle = batches > args.gradient_accumulation_steps
            ends_at_last_whole = args.max_steps <= 0 and has_whole_cycle and args.num_train_epochs >= 1
            if event.state.max_steps > steps_per_epoch(batches, args) or ends_at_last_whole:
                patch.met()

    on_train_begin(patch, check_plan)
