"""A scheduler steps on every batch, not on every update. On torch 2, prepare() does not even recognise it.

Opt-in, because many scripts of the time make up for it: they stretch the schedule by the accumulation steps.
"""

from __future__ import annotations

from typing import Any

import accelerate
from accelerate.scheduler import AcceleratedScheduler
from accelerate.state import GradientState
from torch.optim import lr_scheduler

from hfpatch.patching.handle import Call, Patch

_STEP = "accelerate.scheduler:AcceleratedScheduler.step"
_PREPARE = "accelerate.accelerator:Accelerator._prepare_one"


def apply(patch: Patch) -> None:
    @patch.wrap(_STEP)
    def step(call: Call) -> None:
        if _steps_too_early(call.self):
            patch.fired()
        else:
            call.proceed()

    @patch.wrap(_PREPARE)
    def _prepare_one(call: Call) -> Any:
        prepared = call.proceed()
        if call.first_pass or not _was_overlooked(prepared):
            return prepared
        patch.fired()
        return call.self.prepare_scheduler(prepared)


def detect(patch: Patch) -> None:
    @patch.wrap(_STEP)
    def step(call: Call) -> None:
        if _steps_too_early(call.self):
            patch.met()
        call.proceed()

    @patch.wrap(_PREPARE)
    def _prepare_one(call: Call) -> Any:
        prepared = call.proceed()
        accumulates = call.self.gradient_accumulation_steps > 1 and call.self.step_scheduler_with_optimizer
        if accumulates and not call.first_pass and _was_overlooked(prepared):
            patch.met()
        return prepared


def _steps_too_early(scheduler: AcceleratedScheduler) -> bool:
    checks_for_itself = hasattr(scheduler, "gradient_state")
    return scheduler.step_with_optimizer and not checks_for_itself and not GradientState().sync_gradients


def _was_overlooked(prepared: Any) -> bool:
    if not isinstance(prepared, getattr(lr_scheduler, "LRScheduler", ())):
        return False
    # The oldest version's wrapper would never step a OneCycleLR.
    return not (hasattr(prepared, "total_steps") and accelerate.__version__.startswith("0.12."))
