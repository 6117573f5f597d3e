"""A prepared optimizer's zero_grad() leaves zeros, so weights that a step does not use still decay and drift.

It has no detector: that would have to look at every gradient in every step.
"""

from __future__ import annotations

import functools
import inspect

from accelerate.optimizer import AcceleratedOptimizer

from hfpatch.patching.handle import Original, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.optimizer:AcceleratedOptimizer.zero_grad")
    def zero_grad(original: Original, self: AcceleratedOptimizer, set_to_none: bool | None = None) -> None:
        if set_to_none is None and self.gradient_state.sync_gradients:
            method = self.optimizer.zero_grad
            if _can_set_none(getattr(method, "__func__", method)):
                set_to_none = True
                patch.fired()
        original(self, set_to_none)


@functools.lru_cache(maxsize=16)
def _can_set_none(zero_grad: Original) -> bool:
    return "set_to_none" in inspect.signature(zero_grad).parameters
