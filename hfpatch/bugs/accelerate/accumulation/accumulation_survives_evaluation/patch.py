"""Once any loader has ended, accumulate() takes every batch for the last one, and updates on each."""

from __future__ import annotations

from typing import Any, Iterator

from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.helpers.data_loaders import ITERATORS, ONE_STATE_FOR_ALL


class _Loop:
    """One pass over a loader, and what the shared state said of it when another pass began."""

    at_end, remainder = False, -1


def apply(patch: Patch) -> None:
    patch.only_if(ONE_STATE_FOR_ALL, "each loader keeps its own state")
    loops: list[_Loop] = []  # the open ones, innermost last
    ended: int | None = None  # the remainder of a loader that has ended, until the next one begins

    def iterate(call: Call) -> Iterator[Any]:
        nonlocal ended
        state, loop = call.self.gradient_state, _Loop()
        if loops:
            loops[-1].at_end, loops[-1].remainder = state.end_of_dataloader, state.remainder
        loops.append(loop)
        ended = None
        try:
            yield from call.proceed()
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
    def _do_sync(call: Call) -> None:
        if ended is None:
            call.proceed()
            return
        accelerator, state = call.self, call.self.gradient_state
        if loops or not state.end_of_dataloader:
            call.proceed()
        else:  # outside all loops the flag itself stays: gather_for_metrics() may yet be given the last batch
            accelerator.step += 1
            state._set_sync_gradients(accelerator.step % accelerator.gradient_accumulation_steps == 0)
        if not state.sync_gradients:
            patch.fired()

    @patch.wrap("accelerate.accelerator:Accelerator.gather_for_metrics")
    def gather_for_metrics(call: Call) -> Any:
        if loops and ended is not None and ended > 0 and call.self.use_distributed:
            patch.fired()  # the batch would have been cut to the other loader's remainder
        return call.proceed()
