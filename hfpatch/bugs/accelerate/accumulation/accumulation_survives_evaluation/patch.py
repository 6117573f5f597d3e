"""Once any loader has ended, accumulate() takes every batch for the last one, and updates on each."""

from __future__ import annotations

from typing import Any, Iterator

from accelerate import Accelerator
from torch.utils.data import DataLoader

from hfpatch.patching.handle import Original, Patch
from hfpatch.patching.helpers.data_loaders import ITERATORS, ONE_STATE_FOR_ALL
from hfpatch.patching.legacy import swapped


class _Loop:
    """One pass over a loader, and what the shared state said of it when another pass began."""

    at_end, remainder = False, -1


def apply(patch: Patch) -> None:
    patch.only_if(ONE_STATE_FOR_ALL, "each loader keeps its own state")
    loops: list[_Loop] = []  # the open ones, innermost last
    ended: int | None = None  # the remainder of a loader that has ended, until the next one begins

    def iterate(original: Original, self: DataLoader) -> Iterator[Any]:
        nonlocal ended
        state, loop = self.gradient_state, _Loop()
        if loops:
            loops[-1].at_end, loops[-1].remainder = state.end_of_dataloader, state.remainder
        loops.append(loop)
        ended = None
        try:
            yield from original(self)
        finally:
            innermost = loops[-1] is loop
            loops.remove(loop)
            if innermost:
                ended = state.remainder if state.end_of_dataloader else None
            if innermost and loops:
                state.end_of_dataloader, state.remainder = loops[-1].at_end, loops[-1].remainder

    for target in ITERATORS:
        patch.wrap(target)(iterate)

    @patch.wrap("accelerate.accelerator:Accelerator._do_sync")
    def _do_sync(original: Original, self: Accelerator) -> None:
        if ended is None:
            original(self)
            return
        state = self.gradient_state
        # Outside all loops the flag itself stays: gather_for_metrics() may yet be given the last batch.
        with swapped(state, "end_of_dataloader", state.end_of_dataloader and bool(loops)):
            original(self)
        if not state.sync_gradients:
            patch.fired()

    @patch.wrap("accelerate.accelerator:Accelerator.gather_for_metrics")
    def gather_for_metrics(original: Original, self: Accelerator, *args: Any, **kwargs: Any) -> Any:
        if loops and ended is not None and ended > 0 and self.use_distributed:
            patch.fired()  # the batch would have been cut to the other loader's remainder
        return original(self, *args, **kwargs)
