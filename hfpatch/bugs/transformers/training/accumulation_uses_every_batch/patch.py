"""Trainer plans only whole windows of accumulation, so an epoch's last batches are dropped or spill into the next.

The loop is not replaced. Its data loader is filled up to whole windows with blanks, which training_step() skips.
The number of steps, the schedule and the place to resume from all follow from the loader's length.
"""

from __future__ import annotations

import functools
from typing import Any

import torch
from transformers import trainer as library
from transformers.trainer_utils import has_length

from hfpatch.bugs.transformers.training._backends import foreign_backend
from hfpatch.patching.handle import Original, Patch
from hfpatch.patching.legacy import argument, swapped


def apply(patch: Patch) -> None:
    from hfpatch.bugs.transformers.training._blanks import Blank, Filled  # it loads wrapt, which the detector can spare

    @patch.wrap("transformers.trainer:Trainer.train")
    def train(original: Original, self: library.Trainer, *args: Any, **kwargs: Any) -> Any:
        if self.args.gradient_accumulation_steps == 1 and argument(args, kwargs, 1, "trial") is None:  # it may set one
            return original(self, *args, **kwargs)
        make_loader, step = self.get_train_dataloader, self.training_step

        def get_train_dataloader() -> Any:
            loader = make_loader()
            blanks = _missing(self, loader)
            if blanks and foreign_backend(self):
                patch.warn_once(f"with {foreign_backend(self)}, an epoch's last batches are left as they are")
            elif blanks:
                patch.fired()
                return Filled(loader, len(loader), blanks)
            return loader

        @functools.wraps(step)
        def training_step(model: Any, inputs: Any, *args: Any, **kwargs: Any) -> Any:
            if type(inputs) is Blank:
                return torch.zeros((), device=self.args.device)
            return step(model, inputs, *args, **kwargs)

        # On the instance, so that a subclass never sees a blank.
        with swapped(self, "get_train_dataloader", get_train_dataloader), swapped(self, "training_step", training_step):
            return original(self, *args, **kwargs)

    if getattr(library, "skip_first_batches", None) is not None:  # otherwise the loop reads and drops them

        @patch.wrap("accelerate.data_loader:skip_first_batches")
        def skip_first_batches(original: Original, dataloader: Any, *args: Any, **kwargs: Any) -> Any:
            if type(dataloader) is not Filled:
                return original(dataloader, *args, **kwargs)
            left = dataloader._self_batches - (argument(args, kwargs, 0, "num_batches") or 0)
            return Filled(original(dataloader.__wrapped__, *args, **kwargs), left, dataloader._self_blanks)


def detect(patch: Patch) -> None:
    @patch.wrap("transformers.trainer_callback:CallbackHandler.on_train_begin")
    def on_train_begin(original: Original, self: Any, args: Any, state: Any, control: Any) -> Any:
        batches = len(self.train_dataloader) if has_length(self.train_dataloader) else 0
        window = args.gradient_accumulation_steps
        if batches % window and not (args.deepspeed or args.fsdp):
            # A run that ends inside its first epoch, or whose only epoch is one short window, loses nothing.
            whole = max(batches // window, 1)
            ends_at_last_whole = args.max_steps <= 0 and batches > window and args.num_train_epochs >= 1
            if state.max_steps > whole or ends_at_last_whole:
                patch.met()
        return original(self, args, state, control)


def _missing(trainer: library.Trainer, loader: Any) -> int:
    return -len(loader) % trainer.args.gradient_accumulation_steps if has_length(loader) else 0
