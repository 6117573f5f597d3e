"""free_memory() keeps the accumulation counter, so the run after a retry syncs on the wrong batches."""

from __future__ import annotations

from typing import Any

from accelerate import Accelerator

from hfpatch.patching.handle import Original, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.accelerator:Accelerator.free_memory")
    def free_memory(original: Original, self: Accelerator, *args: Any, **kwargs: Any) -> Any:
        if self.step and self.step % self.gradient_accumulation_steps:
            patch.fired()
        self.step = 0
        return original(self, *args, **kwargs)
