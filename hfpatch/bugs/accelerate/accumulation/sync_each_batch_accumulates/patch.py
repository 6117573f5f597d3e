"""sync_each_batch should only reduce the gradients on every batch, but it makes the optimizer step too."""

from __future__ import annotations

from contextlib import ExitStack, contextmanager
from typing import Any, Iterator

from accelerate import Accelerator
from torch import nn

from hfpatch.patching.handle import Original, Patch
from hfpatch.patching.legacy import swapped


def apply(patch: Patch) -> None:
    @contextmanager
    def reducing_each_batch(original: Original, accelerator: Accelerator) -> Iterator[None]:
        state = accelerator.gradient_state
        with ExitStack() as stack:
            with swapped(state, "plugin_kwargs", {**state.plugin_kwargs, "sync_each_batch": False}):
                stack.enter_context(original(accelerator))  # given no model, it puts none under no_sync()
            if not state.sync_gradients:
                patch.fired()
            yield

    @patch.wrap("accelerate.accelerator:Accelerator.accumulate")
    def accumulate(original: Original, self: Accelerator, *models: nn.Module) -> Any:
        if self.gradient_state.plugin_kwargs.get("sync_each_batch"):
            return reducing_each_batch(original, self)
        return original(self, *models)
