"""Computes one batch's loss, and finds out what it was divided by."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any, Callable

import torch
from torch import nn
from transformers.trainer import Trainer

from hfpatch.patching.handle import Original, Patch
from hfpatch.patching.legacy import argument


class Count(int):
    """num_items_in_batch for one batch alone. Models accept it and ignore it, so it notes being used."""

    items = 0
    used = False

    @classmethod
    def of(cls, trainer: Trainer, inputs: Any) -> Count | None:
        # Releases count in different ways, some over all ranks. A large batch would be counted in that same way.
        items = Trainer.get_batch_samples(trainer, iter([inputs]), 1)[1]
        if items is None:
            return None
        count = cls(max(int(items), 1))
        count.items = int(items)
        return count


def note_counts_in_use(patch: Patch) -> None:
    @patch.wrap("transformers.loss.loss_utils:fixed_cross_entropy")
    def fixed_cross_entropy(original: Original, *args: Any, **kwargs: Any) -> Any:
        count = argument(args, kwargs, 2, "num_items_in_batch")
        if isinstance(count, Count):
            count.used = True
        return original(*args, **kwargs)


def weigh(
    trainer: Trainer, model: nn.Module, compute: partial[torch.Tensor], tokens: int | None, count: Count | None
) -> tuple[torch.Tensor, int | None]:
    """The loss, and its weight among the batches. None if it is not known to be a mean over tokens."""
    is_trainers = getattr(compute.func, "__func__", None) is Trainer.compute_loss
    loss, is_models = (compute(), is_trainers) if is_trainers or tokens is None else _watching(model, compute)
    by_function = getattr(trainer, "compute_loss_func", None) is not None
    # A loss of the user's that was offered the count is trusted to use it, as in the fixed releases.
    trusted = by_function or (not is_models and getattr(trainer, "model_accepts_loss_kwargs", False))
    if count is not None and (count.used or trusted):
        return loss, count.items
    return loss, tokens if is_models and not by_function else None


def _watching(model: nn.Module, compute: Callable[[], torch.Tensor]) -> tuple[torch.Tensor, bool]:
    """Many a subclass only logs something, and returns the very loss that the model gave."""
    given = []

    def note(module: nn.Module, args: Any, output: Any) -> None:
        given.append(output.get("loss") if isinstance(output, Mapping) else output[0] if type(output) is tuple else 0)

    with model.register_forward_hook(note):
        loss = compute()
    return loss, any(loss is each for each in given)
