"""A scheduler steps on every batch, not on every update. On torch 2, prepare() does not even recognise it."""

from __future__ import annotations

from typing import Any

import accelerate
from accelerate.scheduler import AcceleratedScheduler
from accelerate.state import GradientState
from torch.optim import lr_scheduler

from hfpatch.bugs.accelerate.accumulation.scheduler_waits_for_accumulation.lengths import (
    counts_updates,
    overheard_epochs,
    schedule_length,
)
from hfpatch.patching.by_identity import WeakMap
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    epoch_lengths = overheard_epochs(patch)
    cycles: WeakMap[Any, int] = WeakMap()  # of the schedulers that step too often
    verdicts: WeakMap[Any, bool] = WeakMap()

    def must_wait(scheduler: Any, plain: Any) -> bool:
        if scheduler not in verdicts:
            length = schedule_length(plain) or 0
            fits = [counts_updates(length, each, cycles[scheduler]) for each in epoch_lengths() if length]
            verdicts[scheduler] = patch.opted_in or (bool(fits) and all(fits))
        patch.fired() if verdicts[scheduler] else patch.met()
        return verdicts[scheduler]

    def step(call: Call) -> Any:
        scheduler = call.self
        too_early = scheduler in cycles and not GradientState().sync_gradients
        return (
            None if too_early and must_wait(scheduler, getattr(scheduler, "scheduler", scheduler)) else call.proceed()
        )

    stepping = patch.wrap_override(AcceleratedScheduler, "step", step)

    @patch.wrap("accelerate.accelerator:Accelerator._prepare_one")
    def _prepare_one(call: Call) -> Any:
        prepared, accelerator = call.proceed(), call.self
        if call.first_pass:
            return prepared
        if patch.opted_in and _was_overlooked(prepared) and _can_be_wrapped(prepared):
            patch.fired()
            prepared = accelerator.prepare_scheduler(prepared)
        is_heedless = isinstance(prepared, AcceleratedScheduler) and not hasattr(prepared, "gradient_state")
        accumulates = accelerator.gradient_accumulation_steps > 1 and accelerator.step_scheduler_with_optimizer
        if accumulates and (is_heedless or _was_overlooked(prepared)) and stepping.attach(prepared):
            cycles[prepared] = accelerator.gradient_accumulation_steps
        return prepared


def _was_overlooked(prepared: Any) -> bool:
    return isinstance(prepared, getattr(lr_scheduler, "LRScheduler", ()))


def _can_be_wrapped(scheduler: Any) -> bool:
    """The oldest version's wrapper would never step a OneCycleLR."""
    return not (hasattr(scheduler, "total_steps") and accelerate.__version__.startswith("0.12."))
