"""A script whose schedule was never restored may step it forward after the load. That must not count twice."""

from __future__ import annotations

from typing import Any, Callable

from accelerate import Accelerator
from accelerate.optimizer import AcceleratedOptimizer
from accelerate.scheduler import AcceleratedScheduler

from hfpatch.patching.by_identity import WeakMap
from hfpatch.patching.handle import Call, Patch


class _Load:
    def __init__(self, scheduler: Any, steps_in_a_call: int) -> None:
        self.state_before, self.steps_in_a_call = dict(scheduler.state_dict()), steps_in_a_call
        self.steps = 0
        self.groups: list[dict[str, Any]] = []  # as the first of those steps found them


def allow_catching_up(patch: Patch) -> Callable[[Any, int], None]:
    """Returns the function to call just before a load: with torch's scheduler, and how often one call steps it."""
    loads: WeakMap[Any, _Load] = WeakMap()

    def scheduler_step(call: Call) -> Any:
        scheduler, load = call.self, loads.get(call.self)
        if load is None:
            return call.proceed()
        load.groups = load.groups or [dict(each) for each in scheduler.optimizer.param_groups]
        saved_steps = getattr(scheduler, "last_epoch", 0) - load.steps - load.state_before.get("last_epoch", 0)
        load.steps += 1
        # One call before training may be a loop that steps first, unless it leads just to where the saved run was.
        if load.steps > load.steps_in_a_call or load.steps == saved_steps:
            del loads[scheduler]
            scheduler.load_state_dict(load.state_before)
            for group, before in zip(scheduler.optimizer.param_groups, load.groups):
                group.update(before)
            for _ in range(load.steps - 1):
                call.proceed()
        return call.proceed()

    def train(call: Call) -> Any:
        loads.clear()
        schedulers.detach_all()  # later steps cost nothing
        training.detach_all()
        return call.proceed()

    schedulers = patch.wrap_override(AcceleratedScheduler, "step", scheduler_step)
    training = patch.wrap_later(train)

    def before_loading(scheduler: Any, steps_in_a_call: int) -> None:
        loads[scheduler] = _Load(scheduler, steps_in_a_call)
        schedulers.attach(scheduler)
        training.put_on(Accelerator, "backward")
        training.put_on(AcceleratedOptimizer, "step")

    return before_loading
