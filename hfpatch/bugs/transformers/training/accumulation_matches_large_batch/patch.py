"""Accumulation averages the batches' mean losses, although they differ in tokens. Some releases even add them up.

Each batch's loss is computed as if it stood alone, and the gradients are kept equal to the token-weighted mean
of the window so far. That needs no look-ahead, so the data loader and the random state are not touched.
"""

from __future__ import annotations

import sys
from functools import lru_cache, partial
from inspect import signature
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import nn
from transformers.trainer import Trainer

from hfpatch.bugs.transformers.training._backends import foreign_backend
from hfpatch.bugs.transformers.training._batch_loss import Count, note_counts_in_use, weigh
from hfpatch.bugs.transformers.training._tokens import predicted_tokens, release_combines_by
from hfpatch.patching.handle import Original, Patch
from hfpatch.patching.legacy import argument, swapped, with_argument

_BATCHES_WATCHED = 8


class _Window:
    """The batches since the optimizer's last step."""

    def __init__(self, state: Any) -> None:
        self.state, self.step = state, state.global_step  # each attempt at training has a new state
        self.weight = 0
        self.last_weight: int | None = None
        self.logged: Any = 0.0
        self.exchanged = False  # whether the ranks have averaged their gradients already

    def make_room(self, weight: int, model: nn.Module) -> float:
        """Shrink the gradients so far to their part of the new total, and return the new batch's part."""
        before, self.weight, self.last_weight = self.weight, self.weight + weight, weight
        if before and weight:
            for parameter in model.parameters():
                if parameter.grad is not None:
                    parameter.grad.detach().mul_(before / self.weight)
        return weight / self.weight if weight else 0.0

    def log(self, loss: torch.Tensor, share: float) -> torch.Tensor:
        """What the loop must add to its sum, for that to be the window's mean."""
        if not share:  # the mean over no tokens is NaN
            return torch.zeros_like(loss)
        change = (loss - self.logged) * share
        self.logged = self.logged + change.nan_to_num(0, 0, 0)  # the loop leaves out what is not finite
        return change


def apply(patch: Patch) -> None:
    windows: WeakKeyDictionary[Trainer, _Window] = WeakKeyDictionary()
    if "transformers.loss.loss_utils" in sys.modules:
        note_counts_in_use(patch)

    @patch.wrap("transformers.trainer:Trainer.training_step")
    def training_step(original: Original, self: Trainer, model: nn.Module, inputs: Any, *args: Any, **kw: Any) -> Any:
        if self.args.gradient_accumulation_steps == 1 or not self.is_in_train:
            return original(self, model, inputs, *args, **kw)
        return accumulate(original, self, model, inputs, *args, **kw)

    # Apart from the wrapper, or every step would pay for setting up its closures.
    def accumulate(original: Original, self: Trainer, model: nn.Module, inputs: Any, *args: Any, **kw: Any) -> Any:
        steps = self.args.gradient_accumulation_steps
        obstacle = foreign_backend(self) or _old_override(self.__class__)
        if obstacle:
            patch.warn_once(f"with {obstacle}, accumulation is left as it is")
            return original(self, model, inputs, *args, **kw)

        window = windows.get(self)
        if window is None or window.state is not self.state or window.step != self.state.global_step:
            window = windows[self] = _Window(self.state)
        count = None
        if argument(args, kw, 0, "num_items_in_batch") is not None:
            count = Count.of(self, inputs)
            args, kw = with_argument(args, kw, 0, "num_items_in_batch", count)
        tokens = predicted_tokens(self.model, inputs)
        # accelerate divides by this in backward(). Trainer's own factor, which varies by release, is set to 1 below.
        divisor = self.accelerator.gradient_accumulation_steps if _uses_accelerate() else 1
        compute_loss, logged = self.compute_loss, []

        def weighted_loss(*args: Any, **kwargs: Any) -> torch.Tensor:
            with swapped(self.args, "gradient_accumulation_steps", steps):
                loss, weight = weigh(self, model, partial(compute_loss, *args, **kwargs), tokens, count)
            report(window, weight, tokens, release_combines_by(self))
            plain = loss.detach().mean().float()  # DataParallel gives one for each GPU
            if weight is None:
                logged.append(plain / steps)
                return loss if divisor == steps else loss * divisor / steps
            share = window.make_room(weight, model)
            logged.append(window.log(plain, share))
            return loss * (share * divisor)

        with swapped(self, "compute_loss", weighted_loss), swapped(self.args, "gradient_accumulation_steps", 1):
            original(self, model, inputs, *args, **kw)
        window.exchanged = isinstance(model, nn.parallel.DistributedDataParallel) and model.require_backward_grad_sync
        return logged[-1]

    def report(window: _Window, weight: int | None, tokens: int | None, release_way: str) -> None:
        ragged = weight is not None and window.last_weight not in (None, weight)
        if release_way == "sum" or (release_way == "mean" and ragged):
            patch.fired()
        if weight is None and tokens is not None:
            patch.warn_once("compute_loss() makes a loss of its own, so batches count equally, not by their tokens")
        elif ragged and window.exchanged:
            patch.warn_once("the ranks exchange gradients inside a window, so accumulation is close, but not exact")


def _uses_accelerate() -> bool:
    return hasattr(Trainer, "create_accelerator_and_postprocess")


@lru_cache(maxsize=8)
def _old_override(cls: Any) -> str:
    """A method from before num_items_in_batch. trainer-calls-old-overrides scales its loss, in the old way."""
    for name in ("compute_loss", "training_step") if hasattr(Trainer, "get_batch_samples") else ():
        parameters = signature(getattr(cls, name)).parameters.values()
        if not any(each.name == "num_items_in_batch" or each.kind is each.VAR_KEYWORD for each in parameters):
            return f"a {name}() that takes no num_items_in_batch"
    return ""


def detect(patch: Patch) -> None:
    @patch.wrap("transformers.trainer:Trainer.train")
    def train(original: Original, self: Trainer, *args: Any, **kwargs: Any) -> Any:
        curable = self.args.gradient_accumulation_steps > 1 and not (
            foreign_backend(self) or _old_override(self.__class__)
        )
        way = release_combines_by(self) if curable else "tokens"
        if way == "sum":
            patch.met()
        if way != "mean" or "floating_point_ops" in vars(self):
            return original(self, *args, **kwargs)
        counts = []

        # The loop shows each batch to this method. The watcher leaves after a few, and later steps cost nothing.
        def floating_point_ops(inputs: Any) -> Any:
            counts.append(predicted_tokens(self.model, inputs))
            if counts[-1] != counts[0]:
                patch.met()
            if counts[-1] != counts[0] or counts[0] is None or len(counts) == _BATCHES_WATCHED:
                vars(self).pop("floating_point_ops", None)
            return type(self).floating_point_ops(self, inputs)

        self.floating_point_ops = floating_point_ops
        try:
            return original(self, *args, **kwargs)
        finally:
            vars(self).pop("floating_point_ops", None)
