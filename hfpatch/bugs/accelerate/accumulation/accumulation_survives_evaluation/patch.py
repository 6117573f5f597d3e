"""Once any loader has ended, accumulate() takes every batch for the last one, and updates on each."""

from __future__ import annotations

from typing import Any, Iterator

from accelerate.state import GradientState

from hfpatch.bugs._shared.training.data_loaders import ONE_STATE_FOR_ALL
from hfpatch.bugs.accelerate._prepared_loader import ITERATORS, Pass
from hfpatch.patching.handle import Call, Patch


class _Loop:
    """One pass over a loader, and what the shared state said of it when another pass began."""

    at_end, remainder = False, -1
    was_interrupted = False


def apply(patch: Patch) -> None:
    patch.only_if(ONE_STATE_FOR_ALL, "each loader keeps its own state")
    loops: list[_Loop] = []  # the open ones, innermost last
    ended: int | None = None  # the remainder of a loader that has ended, until the next one begins

    def give_back(state: GradientState) -> None:
        """As late as can be: a script that clears the flag itself has not met the bug."""
        nonlocal ended
        if loops and loops[-1].was_interrupted:
            loops[-1].was_interrupted = False
            if ended is not None and not state.end_of_dataloader:
                ended = None
            else:
                state.end_of_dataloader, state.remainder = loops[-1].at_end, loops[-1].remainder

    def iterate(call: Call) -> Iterator[Any]:
        nonlocal ended
        state, loop = call.self.gradient_state, _Loop()
        if loops and not loops[-1].was_interrupted:
            loops[-1].at_end, loops[-1].remainder = state.end_of_dataloader, state.remainder
        loops.append(loop)
        ended = None
        try:
            for batch in call.proceed():
                yield batch
                give_back(state)
        finally:
            innermost = loops[-1] is loop
            loops.remove(loop)
            if innermost:
                ended = state.remainder if state.end_of_dataloader else None
            if innermost and loops:
                loops[-1].was_interrupted = True

    for target in ITERATORS:
        patch.wrap(target, stage=Pass.ACCUMULATION)(iterate)

    @patch.wrap("accelerate.accelerator:Accelerator._do_sync")
    def _do_sync(call: Call) -> None:
        accelerator, state = call.self, call.self.gradient_state
        give_back(state)
        if ended is None or not (loops or state.end_of_dataloader):
            call.proceed()
            return
        if loops:
            call.proceed()
        else:  # outside all loops the flag itself stays: gather_for_metrics() may yet be given the last batch
            accelerator.step += 1
            state._set_sync_gradients(accelerator.step % accelerator.gradient_accumulation_steps == 0)
        if not state.sync_gradients:
            patch.fired()

    @patch.wrap("accelerate.accelerator:Accelerator.gather_for_metrics")
    def gather_for_metrics(call: Call) -> Any:
        give_back(call.self.gradient_state)
        if loops and ended is not None and ended > 0 and call.self.use_distributed:
            patch.fired()  # the batch would have been cut to the other loader's remainder
        return call.proceed()
