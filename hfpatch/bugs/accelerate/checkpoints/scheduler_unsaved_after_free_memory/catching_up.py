"""A script whose schedule was never restored may step it forward after the load. That must not count twice."""

from __future__ import annotations

import copy
from typing import Any, Callable

from accelerate.optimizer import AcceleratedOptimizer
from accelerate.scheduler import AcceleratedScheduler

from hfpatch.patching.by_identity import WeakMap
from hfpatch.patching.handle import Call, Patch


class _Load:
    def __init__(self, scheduler: Any) -> None:
        self.state_before = copy.deepcopy(scheduler.state_dict())
        self.has_stepped = False


def allow_catching_up(patch: Patch) -> Callable[[Any], None]:
    """Returns the function to call with a scheduler just before it is loaded."""
    loads: WeakMap[Any, _Load] = WeakMap()

    def scheduler_step(call: Call) -> Any:
        load = loads.get(call.self)
        if load is not None and load.has_stepped:  # a second step with no training in between
            del loads[call.self]
            call.self.load_state_dict(load.state_before)
            call.proceed()
        elif load is not None:
            load.has_stepped = True
        return call.proceed()

    def optimizer_step(call: Call) -> Any:
        loads.clear()
        schedulers.detach_all()  # later steps cost nothing
        optimizers.detach_all()
        return call.proceed()

    schedulers = patch.wrap_override(AcceleratedScheduler, "step", scheduler_step)
    optimizers = patch.wrap_later(optimizer_step)

    def before_loading(scheduler: Any) -> None:
        loads[scheduler] = _Load(scheduler)
        schedulers.attach(scheduler)
        optimizers.put_on(AcceleratedOptimizer, "step")

    return before_loading
