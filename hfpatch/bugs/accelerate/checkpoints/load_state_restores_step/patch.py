"""A checkpoint lacks the place in the accumulation cycle, so a resumed run updates on other batches.

Many scripts save inside a cycle and resume at its start, and are right only because the place is lost.
So it is restored when the resumed data goes on at the very batch at which the checkpoint was saved.
"""

from __future__ import annotations

import os
from typing import Any, Iterator

from accelerate import Accelerator
from torch.utils.data import DataLoader

from hfpatch.bugs._shared.training import random_states
from hfpatch.bugs._shared.training.data_loaders import batch_samplers, is_a
from hfpatch.bugs.accelerate._prepared_loader import ITERATORS, Pass
from hfpatch.bugs.accelerate._state_loading import LOAD_STATE, Resuming
from hfpatch.patching.by_identity import WeakMap
from hfpatch.patching.context import call_under_way
from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.stages import Nesting


class _Resume:
    """A loaded place, until the script's first accumulate() shows whether it applies."""

    def __init__(self, saved: int, own: int, goes_back: bool) -> None:
        self.saved, self.own = saved, own
        self.goes_back = goes_back  # to a checkpoint that this same accelerator has written
        self.batches_done: int | None = None  # in the epoch, before the batch that a prepared loader has just given


def apply(patch: Patch) -> None:
    loading = call_under_way(patch, "accelerate.accelerator:Accelerator.load_state")
    saved_here: WeakMap[Accelerator, dict[str, int]] = WeakMap()
    resumes: WeakMap[Accelerator, _Resume] = WeakMap()

    @patch.wrap("accelerate.accelerator:Accelerator.save_state")
    def save_state(call: Call) -> Any:
        folder, accelerator = call.proceed(), call.self
        if folder and accelerator.gradient_accumulation_steps > 1:
            # Upstream saves the running count. The place alone stays right if the accumulation steps change.
            step = accelerator.step % accelerator.gradient_accumulation_steps
            saved_here.setdefault(accelerator, {})[os.path.abspath(folder)] = step
            if step:  # under the key that later versions read
                random_states.add(patch, random_states.of_process(folder, accelerator.process_index), "step", step)
        return folder

    def saved_step(accelerator: Accelerator, folder: str) -> int | None:
        # Every rank must end up in the same place, also one that the saving run did not have.
        files = [random_states.of_process(folder, index) for index in (accelerator.process_index, 0)]
        file = next(filter(os.path.isfile, files), None)
        try:
            return random_states.read(file).get("step") if file else None
        except random_states.FILE_ERRORS as error:  # accelerate goes on without this file
            patch.warn_once(f"cannot read {file}: {error}")
            return None

    @patch.wrap(LOAD_STATE, stage=Resuming.STEP)
    def load_accelerator_state(call: Call) -> Any:
        result, accelerator = call.proceed(), loading() and loading().self
        if accelerator is None or accelerator.gradient_accumulation_steps == 1:
            return result
        resumes.pop(accelerator, None)
        cycle, own = accelerator.gradient_accumulation_steps, saved_here.get(accelerator, {})
        folder = os.path.abspath(call.input_dir)
        step = own[folder] if folder in own else saved_step(accelerator, folder)
        if step is None or (step - accelerator.step) % cycle == 0:
            return result
        if patch.opted_in:
            accelerator.step = step
            patch.fired()
        else:
            resumes[accelerator] = _Resume(step % cycle, accelerator.step, goes_back=folder in own)
            first_batch.attach(accelerator)
            patch.wake()
        return result

    def decide(call: Call) -> Any:
        accelerator, resume = call.self, resumes.pop(call.self, None)
        if not resumes:
            first_batch.detach_all()  # later steps cost nothing
        if resume is not None and accelerator.step == resume.own:  # or the script has set the counter itself
            done = resume.batches_done
            if resume.goes_back if done is None else done % accelerator.gradient_accumulation_steps == resume.saved:
                accelerator.step = resume.saved
                patch.fired()
            elif done is None:
                patch.met()
        return call.proceed()

    first_batch = patch.wrap_override(Accelerator, "_do_sync", decide, Nesting.ANY)

    def note_position(batches_done: int | None) -> None:
        for resume in resumes.values():
            resume.batches_done = batches_done

    def following(batches: Iterator[Any], skipped: int) -> Iterator[Any]:
        try:
            for batches_done, batch in enumerate(batches, skipped):
                if resumes:
                    note_position(batches_done)
                yield batch
        finally:
            note_position(None)

    def iterate(call: Call) -> Iterator[Any]:
        return following(call.proceed(), _skipped(call.self)) if resumes else call.proceed()

    for target in ITERATORS:
        patch.wrap(target, stage=Pass.PLACE, dormant=True)(iterate)


def _skipped(loader: DataLoader) -> int:
    skipping = [each for each in batch_samplers(loader) if is_a(each, "SkipBatchSampler")]
    return sum(getattr(each, "skip_batches", 0) for each in (loader, *skipping))
