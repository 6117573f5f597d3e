"""Trainer passes new arguments to methods that subclasses override, and scales their loss in a new way."""

from __future__ import annotations

import functools
import inspect
from contextlib import ExitStack
from typing import Any, Callable

from transformers.trainer import Trainer

from hfpatch.patching.handle import Original, Patch
from hfpatch.patching.legacy import swapped

_COUNT = "num_items_in_batch"
# How many arguments Trainer used to pass, for the methods that now get one more by position.
_OLD_ARITY = {"training_step": 2, "log": 1, "_get_train_sampler": 0}


@functools.lru_cache(maxsize=64)
def _binds(function: Callable[..., Any], positional: int, *keywords: str) -> bool:
    try:
        inspect.signature(function).bind(*[None] * positional, **dict.fromkeys(keywords))
    except TypeError:
        return False
    return True


def _is_old(method: Any, arity: int, *new_keywords: str) -> bool:
    """Whether it takes the old arguments and not the new one."""
    if inspect.ismethod(method):
        method, arity = method.__func__, arity + 1
    if not inspect.isfunction(method):
        return False
    return _binds(method, arity) and not _binds(method, arity + (not new_keywords), *new_keywords)


def _old_backward(trainer: Any, backward: Callable[..., Any], loss: Any, **kwargs: Any) -> Any:
    """The accelerator used to divide by the number of accumulation steps. DeepSpeed does so itself."""
    kwargs.pop("scale_wrt_gas", None)
    divisor = trainer.args.gradient_accumulation_steps / trainer.accelerator.gradient_accumulation_steps
    return backward(loss if trainer.is_deepspeed_enabled or divisor == 1 else loss / divisor, **kwargs)


def apply(patch: Patch) -> None:
    patch.only_if(_COUNT in inspect.signature(Trainer.training_step).parameters, "training_step has no new argument")
    # The trainers that are inside an old training_step, each with its accelerator's own backward.
    in_old_step: dict[int, Callable[..., Any]] = {}

    def call_old(trainer: Any, name: str, method: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        arity = _OLD_ARITY[name]
        if len(args) <= arity:
            return method(*args, **kwargs)
        patch.fired()
        if name != "training_step":
            return method(*args[:arity], **kwargs)
        backward = in_old_step[id(trainer)] = trainer.accelerator.backward
        try:
            with swapped(trainer.accelerator, "backward", functools.partial(_old_backward, trainer, backward)):
                return method(*args[:arity], **kwargs)
        finally:
            del in_old_step[id(trainer)]

    def with_old_overrides(original: Original, self: Any, *args: Any, **kwargs: Any) -> Any:
        with ExitStack() as stack:
            for name, arity in _OLD_ARITY.items():
                if _is_old(getattr(self, name), arity):
                    stack.enter_context(
                        swapped(self, name, functools.partial(call_old, self, name, getattr(self, name)))
                    )
            return original(self, *args, **kwargs)

    patch.wrap("transformers.trainer:Trainer.train")(with_old_overrides)
    patch.wrap("transformers.trainer:Trainer.get_train_dataloader")(with_old_overrides)

    def mean_loss(trainer: Any, compute_loss: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        if _COUNT in kwargs:
            del kwargs[_COUNT]
            patch.fired()
        # Or the base method would multiply it by the number of processes.
        with swapped(trainer, "model_accepts_loss_kwargs", False):
            return compute_loss(*args, **kwargs)

    @patch.wrap("transformers.trainer:Trainer.training_step")
    def training_step(original: Original, self: Any, *args: Any, **kwargs: Any) -> Any:
        compute_loss, old_step = self.compute_loss, id(self) in in_old_step
        if not old_step and not _is_old(compute_loss, 2, _COUNT):
            return original(self, *args, **kwargs)
        backward = in_old_step.get(id(self), self.accelerator.backward)
        losses = []  # as computed, whatever this release then does to them

        def remembered(*args: Any, **kwargs: Any) -> Any:
            if not old_step and _COUNT not in kwargs:  # this call works as it is, so its numbers must not move
                return compute_loss(*args, **kwargs)
            loss = mean_loss(self, compute_loss, *args, **kwargs)
            losses.append(loss.mean() if self.args.n_gpu > 1 else loss)
            return loss.clone()

        def rescaled(loss: Any, **kwargs: Any) -> Any:
            return _old_backward(self, backward, losses[0], **kwargs) if losses else backward(loss, **kwargs)

        with swapped(self, "compute_loss", remembered), swapped(self.accelerator, "backward", rescaled):
            logged = original(self, *args, **kwargs)
        return losses[0].detach() / self.args.gradient_accumulation_steps if losses else logged

    @patch.wrap("transformers.trainer:Trainer.prediction_step")
    def prediction_step(original: Original, self: Any, *args: Any, **kwargs: Any) -> Any:
        if not _is_old(self.compute_loss, 2, _COUNT):
            return original(self, *args, **kwargs)
        compute_loss = self.compute_loss

        def adapted(*args: Any, **kwargs: Any) -> Any:
            return mean_loss(self, compute_loss, *args, **kwargs) if _COUNT in kwargs else compute_loss(*args, **kwargs)

        with swapped(self, "compute_loss", adapted):
            return original(self, *args, **kwargs)

    if "metrics" not in inspect.signature(Trainer._save_checkpoint).parameters:

        @patch.wrap("transformers.trainer:Trainer._save_checkpoint", lenient=True)
        def save_checkpoint(original: Original, self: Any, *args: Any, **kwargs: Any) -> Any:
            # An override hands up the metrics that it used to get. Trainer now picks the best model elsewhere.
            if len(args) == 3 or "metrics" in kwargs:
                kwargs.pop("metrics", None)
                args = args[:2]
                patch.fired()
            return original(self, *args, **kwargs)
