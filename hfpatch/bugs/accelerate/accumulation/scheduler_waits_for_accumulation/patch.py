"""A scheduler steps on every batch, not on every update. On torch 2, prepare() does not even recognise it."""

from __future__ import annotations

from typing import Any, Callable

import accelerate
from accelerate.scheduler import AcceleratedScheduler
from accelerate.state import GradientState
from torch.optim import lr_scheduler

from hfpatch.bugs.accelerate._version import RELEASE
from hfpatch.bugs.accelerate.accumulation.scheduler_waits_for_accumulation.lengths import (
    counts_updates,
    overheard_epochs,
    schedule_length,
)
from hfpatch.patching.by_identity import WeakMap
from hfpatch.patching.handle import Call, Patch


class _Held:
    """A scheduler's first step between two updates. The next batch shows whether the script steps it in each one."""

    def __init__(self, step: Callable[[], Any]) -> None:
        self.step, self.batches_since = step, 0


def apply(patch: Patch) -> None:
    epoch_lengths = overheard_epochs(patch)
    cycles: WeakMap[Any, int] = WeakMap()  # of the schedulers that step too often
    verdicts: WeakMap[Any, bool] = WeakMap()
    held: WeakMap[Any, _Held] = WeakMap()

    def is_planned_in_updates(scheduler: Any) -> bool:
        length = schedule_length(getattr(scheduler, "scheduler", scheduler)) or 0
        fits = [counts_updates(length, each, cycles[scheduler]) for each in epoch_lengths() if length]
        return bool(fits) and all(fits)

    def step(call: Call) -> Any:
        scheduler = call.self
        if scheduler in held and held[scheduler].batches_since:
            del held[scheduler]
            verdicts[scheduler] = True
            patch.fired()
        if scheduler not in cycles or GradientState().sync_gradients:
            return call.proceed()
        if scheduler not in verdicts and not patch.opted_in and is_planned_in_updates(scheduler):
            held[scheduler] = _Held(call.proceed)
            next_batch.put_on(accelerate.Accelerator, "accumulate")
            return None
        must_wait = verdicts.setdefault(scheduler, patch.opted_in)
        patch.fired() if must_wait else patch.met()
        return None if must_wait else call.proceed()

    def accumulate(call: Call) -> Any:
        for scheduler, first in list(held.items()):
            first.batches_since += 1
            if first.batches_since == 2:  # it counts the cycles itself, and steps once in each
                del held[scheduler], cycles[scheduler]
                first.step()
        if not held:
            next_batch.detach_all()  # later steps cost nothing
        return call.proceed()

    next_batch = patch.wrap_later(accumulate)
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
    return not (hasattr(scheduler, "total_steps") and RELEASE < (0, 13))
