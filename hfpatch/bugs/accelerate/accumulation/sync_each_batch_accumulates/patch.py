"""sync_each_batch should only reduce the gradients on every batch, but it makes the optimizer step too."""

from contextlib import contextmanager
from typing import Any, Iterator

from accelerate import Accelerator

from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.stages import Nesting


@contextmanager
def _reducing_each_batch(accelerator: Accelerator) -> Iterator[None]:
    """accumulate() without no_sync()."""
    accelerator._do_sync()
    yield


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.accelerator:Accelerator.accumulate", stage=Nesting.INNERMOST)
    def accumulate(call: Call) -> Any:
        if call.self.gradient_state.plugin_kwargs.get("sync_each_batch"):
            patch.acted()
            return _reducing_each_batch(call.self)
        return call.proceed()

    # A loop that counts the batches itself, as Trainer's does, never had the extra steps.
    @patch.wrap("accelerate.optimizer:AcceleratedOptimizer.step")
    def step(call: Call) -> Any:
        state = call.self.gradient_state
        if not state.sync_gradients and state.plugin_kwargs.get("sync_each_batch"):
            patch.fired()
        return call.proceed()
