"""Trainer enters no_sync() for the last batch of a cycle, where it means all the others."""

from contextlib import nullcontext
from contextvars import ContextVar
from typing import Any

from hfpatch.bugs.transformers._loop import Role, around_attempts, hook_in_training
from hfpatch.patching.context import holding
from hfpatch.patching.handle import Call, Patch

_between_steps: ContextVar[Any] = ContextVar("between_steps", default=None)  # the accelerator of that Trainer


def apply(patch: Patch) -> None:
    def has_ranks(train: Call) -> bool:
        return train.self.accelerator.num_processes > 1

    def loop(call: Call) -> Any:
        with holding(_between_steps, call.self.accelerator):
            return call.proceed()

    def step(call: Call) -> Any:
        with holding(_between_steps, None):
            return call.proceed()

    around_attempts(patch, Role.OBSERVER, loop, has_ranks)
    hook_in_training(patch, "training_step", Role.OBSERVER, step, has_ranks)

    @patch.wrap("accelerate.accelerator:Accelerator.no_sync")
    def no_sync(call: Call) -> Any:
        if _between_steps.get() is not call.self or not call.self.sync_gradients:
            return call.proceed()
        patch.fired()
        return nullcontext()
