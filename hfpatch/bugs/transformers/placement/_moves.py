"""Stops Trainer from moving a model. Each patch here says only which models."""

from __future__ import annotations

from typing import Any, Callable

import torch
from torch import nn
from transformers.trainer import Trainer

from hfpatch.bugs._shared.placement import move_unmapped
from hfpatch.bugs.transformers._version import RELEASE
from hfpatch.patching.handle import Call, Patch

MustStay = Callable[[Trainer, nn.Module, torch.device], bool]


def skip_moves(patch: Patch, must_stay: MustStay, settle: Callable[[Trainer], object] | None = None) -> None:
    @patch.wrap("transformers.trainer:Trainer._move_model_to_device")
    def move_model_to_device(call: Call) -> Any:
        if not must_stay(call.self, call.model, call.device):
            return call.proceed()
        patch.fired()
        move_unmapped(call.model, call.device)
        if settle is not None:
            settle(call.self)
        return None


def keep_in_place(patch: Patch, must_stay: MustStay, model_parallel: bool) -> None:
    """Skip the moves, and keep the model out of DataParallel, which wants all of it on the first GPU."""

    def settle(trainer: Trainer) -> bool:
        before = trainer.is_model_parallel, trainer.args.n_gpu
        if model_parallel:
            trainer.is_model_parallel, trainer.place_model_on_device = True, False
        trainer.args._n_gpu = 1 if model_parallel else min(trainer.args.n_gpu, 1)
        return bool(before != (trainer.is_model_parallel, trainer.args.n_gpu))

    skip_moves(patch, must_stay, settle)

    @patch.wrap("transformers.trainer:Trainer.__init__")
    def __init__(call: Call) -> None:
        call.proceed()
        trainer = call.self
        # With a full evaluation or an 8-bit model there was no move to skip.
        if must_stay(trainer, trainer.model, trainer.args.device) and not _runs_as_it_is(trainer) and settle(trainer):
            patch.fired()


def _runs_as_it_is(trainer: Trainer) -> bool:
    """An 8-bit model that Trainer does not wrap trains without hfpatch, and n_gpu sets the size of its batches."""
    return getattr(trainer.model, "is_loaded_in_8bit", False) and RELEASE >= (4, 28)
