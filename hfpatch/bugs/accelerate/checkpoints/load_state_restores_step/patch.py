"""A checkpoint lacks the place in the accumulation window, so a resumed run updates on other batches.

Upstream saves the running count. Only the place in the window is saved here, so that a checkpoint from
between two windows still starts a whole one if the run resumes with more accumulation steps.
"""

from __future__ import annotations

import os
from typing import Any

from accelerate import Accelerator

from hfpatch.bugs.accelerate.checkpoints._loading import LOAD, who_is_loading
from hfpatch.patching.handle import Original, Patch
from hfpatch.patching.helpers import random_states


def apply(patch: Patch) -> None:
    loading = who_is_loading(patch)

    @patch.wrap("accelerate.accelerator:Accelerator.save_state")
    def save_state(original: Original, self: Accelerator, *args: Any, **kwargs: Any) -> Any:
        folder = original(self, *args, **kwargs)
        window = self.gradient_accumulation_steps
        if window > 1 and folder:  # under the key that later releases read
            file = random_states.of_process(folder, self.process_index)
            random_states.add(patch, file, "step", self.step % window)
        return folder

    @patch.wrap(LOAD)
    def load_accelerator_state(original: Original, input_dir: str, *args: Any, **kwargs: Any) -> Any:
        result, accelerator = original(input_dir, *args, **kwargs), loading()
        if accelerator is None or accelerator.gradient_accumulation_steps == 1:
            return result
        # Every rank must end up in the same place, also one that the saving run did not have.
        files = [random_states.of_process(input_dir, index) for index in (accelerator.process_index, 0)]
        file = next(filter(os.path.isfile, files), None)
        try:
            step = random_states.read(file).get("step") if file else None
        except random_states.FILE_ERRORS as error:  # the release goes on without this file
            patch.warn_once(f"cannot read {file}: {error}")
            return result
        if step is not None and (step - accelerator.step) % accelerator.gradient_accumulation_steps:
            accelerator.step = step
            patch.fired()
        return result
