"""A prepared optimizer's zero_grad() leaves zeros, so weights that a step does not use still decay and drift.

It has no detector: that would have to look at every gradient in every step.
"""

import functools
import inspect
from typing import Any, Callable

from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.optimizer:AcceleratedOptimizer.zero_grad")
    def zero_grad(call: Call) -> Any:
        if call.set_to_none is None and call.self.gradient_state.sync_gradients:
            method = call.self.optimizer.zero_grad
            if _can_set_none(getattr(method, "__func__", method)):
                patch.fired()
                return call.proceed(set_to_none=True)
        return call.proceed()


@functools.lru_cache(maxsize=16)
def _can_set_none(zero_grad: Callable[..., None]) -> bool:
    return "set_to_none" in inspect.signature(zero_grad).parameters
