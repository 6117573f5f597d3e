"""Scales the loss of an old compute_loss() or training_step() as transformers 4.45 does."""

from __future__ import annotations

from contextvars import ContextVar
from typing import Any

from transformers.trainer import Trainer

from hfpatch.bugs.transformers._loop import Role, around_base_step, backward_hook, method_hook
from hfpatch.bugs.transformers._old_signatures import (
    COUNT,
    lacks_argument,
    lacks_keyword,
)
from hfpatch.patching.by_identity import WeakSet
from hfpatch.patching.handle import Call, Patch

# Another patch scales their losses, at the user's own request.
scaled_elsewhere: WeakSet[Trainer] = WeakSet()


class _Step:
    """An old training_step() under way, or Trainer's own."""

    def __init__(self, trainer: Trainer, is_trainers: bool) -> None:
        self.trainer, self.is_trainers = trainer, is_trainers
        self.loss: Any = None  # as computed, whatever this version then does to it


class OldScaling:
    def __init__(self, patch: Patch) -> None:
        self._patch = patch
        self._has_old_loss: WeakSet[Trainer] = WeakSet()
        # Those whose call would have failed. Until then, a Trainer works as it is and its numbers must not move.
        self._rescued: WeakSet[Trainer] = WeakSet()
        self._step: ContextVar[_Step | None] = ContextVar("step", default=None)
        self._step_hook = method_hook(patch, "training_step", Role.OLD_SIGNATURE, self._old_step, lenient=True)
        self._loss_hook = method_hook(patch, "compute_loss", Role.OLD_SIGNATURE, self._compute_loss, lenient=True)
        self._backward_hook = backward_hook(patch, Role.OLD_SIGNATURE, self._backward)
        around_base_step(patch, Role.OLD_SIGNATURE, self._base_step)

    def attach(self, trainer: Trainer) -> None:
        old_step, old_loss = lacks_argument(trainer.training_step, 2), lacks_keyword(trainer.compute_loss, 2, COUNT)
        if old_step:
            self._step_hook.attach(trainer)
        if old_loss:
            self._has_old_loss.add(trainer)
        if old_step or old_loss:
            self._loss_hook.attach(trainer)
            self._backward_hook.attach(trainer.accelerator)

    def adopt(self, trainer: Trainer) -> None:
        """For a Trainer whose methods are today's, and whose loss is known to be a plain mean."""
        self._rescue(trainer)
        self._loss_hook.attach(trainer)
        self._backward_hook.attach(trainer.accelerator)

    def _rescue(self, trainer: Trainer) -> None:
        self._patch.fired()
        self._rescued.add(trainer)
        trainer.model_accepts_loss_kwargs = False  # or Trainer's compute_loss() would multiply by the number of ranks

    def _within(self, step: _Step, call: Call) -> Any:
        token = self._step.set(step)
        try:
            return call.proceed()
        finally:
            self._step.reset(token)

    def _old_step(self, call: Call) -> Any:
        if not call.surplus:
            return call.proceed()
        self._rescue(call.self)
        return self._within(_Step(call.self, is_trainers=False), call.without_surplus())

    def _base_step(self, call: Call) -> Any:
        trainer = call.self
        if trainer not in self._has_old_loss and (trainer not in self._rescued or trainer in scaled_elsewhere):
            return call.proceed()
        step = _Step(trainer, is_trainers=True)
        logged = self._within(step, call)
        return logged if step.loss is None else step.loss.detach() / trainer.args.gradient_accumulation_steps

    def _compute_loss(self, call: Call) -> Any:
        trainer, step = call.self, self._step.get()
        if trainer in self._has_old_loss and COUNT in call:
            self._rescue(trainer)
            call = call.without(COUNT)
        loss = call.proceed()
        if step is None or not step.is_trainers or trainer not in self._rescued or call.get("return_outputs"):
            return loss
        step.loss = loss.mean() if trainer.args.n_gpu > 1 else loss
        return loss.clone()  # some versions scale it in place

    def _backward(self, call: Call) -> Any:
        """The accelerator used to divide by the number of accumulation steps. DeepSpeed does so itself."""
        step = self._step.get()
        if step is None or call.self is not step.trainer.accelerator or (step.is_trainers and step.loss is None):
            return call.proceed()
        trainer, loss = step.trainer, step.loss if step.is_trainers else call.loss
        divisor = trainer.args.gradient_accumulation_steps / call.self.gradient_accumulation_steps
        unscaled = trainer.is_deepspeed_enabled or divisor == 1
        return call.without("scale_wrt_gas").proceed(loss=loss if unscaled else loss / divisor)
