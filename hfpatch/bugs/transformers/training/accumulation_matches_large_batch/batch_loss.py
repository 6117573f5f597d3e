"""Computes one batch's loss, and finds out what it was divided by."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from functools import partial
from typing import Any

import torch
from torch import nn
from transformers.trainer import Trainer

from hfpatch.patching.handle import Call


class Batch:
    """One call of training_step()."""

    def __init__(self, trainer: Trainer, inputs: Any, tokens: int | None, is_counted: bool) -> None:
        self.tokens = tokens
        # Versions count in different ways, some over all ranks. A large batch would be counted in that same way.
        items = Trainer.get_batch_samples(trainer, iter([inputs]), 1)[1] if is_counted else None
        self.items = None if items is None else int(items)
        self.count = None if self.items is None else max(self.items, 1)  # num_items_in_batch for this batch alone
        self.count_was_used = False  # models accept it and ignore it
        self.weighted_loss: torch.Tensor | None = None
        self.logged: torch.Tensor | None = None


def has_own_loss(trainer: Trainer) -> bool:
    return inspect.unwrap(getattr(trainer.compute_loss, "__func__", print)) is not inspect.unwrap(Trainer.compute_loss)


def weigh(call: Call, batch: Batch, is_overridden: bool) -> tuple[torch.Tensor, int | None]:
    """The loss, and its weight among the batches. None if it is not known to be a mean over tokens."""
    watches = is_overridden and batch.tokens is not None
    loss, is_models = _watching(call) if watches else (call.proceed(), not is_overridden)
    by_function = getattr(call.self, "compute_loss_func", None) is not None
    # A loss of the user's that was offered the count is trusted to use it, as in the fixed versions.
    trusted = by_function or (not is_models and getattr(call.self, "model_accepts_loss_kwargs", False))
    if batch.items is not None and (batch.count_was_used or trusted):
        return loss, batch.items
    return loss, batch.tokens if is_models and not by_function else None


def _watching(call: Call) -> tuple[torch.Tensor, bool]:
    """Many a subclass only logs something, and returns the very loss that the model gave."""
    given: list[Any] = []
    with call.model.register_forward_hook(partial(_note_loss, given)):
        loss = call.proceed()
    return loss, any(loss is each for each in given)


def _note_loss(given: list[Any], module: nn.Module, args: Any, output: Any) -> None:
    given.append(output.get("loss") if isinstance(output, Mapping) else output[0] if type(output) is tuple else 0)
