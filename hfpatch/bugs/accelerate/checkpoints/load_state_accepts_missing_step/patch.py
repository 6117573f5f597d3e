"""load_state() raises KeyError for an earlier version's checkpoint, and has skipped its random states by then."""

import os
import tempfile
from typing import Any

import torch

from hfpatch.bugs._shared.training import random_states
from hfpatch.bugs.accelerate._state_loading import LOAD_STATE, Resuming
from hfpatch.patching.context import call_under_way
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    loading = call_under_way(patch, "accelerate.accelerator:Accelerator.load_state")

    @patch.wrap(LOAD_STATE, stage=Resuming.STEP)
    def load_accelerator_state(call: Call) -> Any:
        attributes, accelerator = call.proceed(), loading() and loading().self
        if accelerator is None or attributes is None or "step" in attributes:
            return attributes
        patch.fired()
        index = accelerator.process_index
        file, restored = random_states.of_process(call.input_dir, index), False
        if os.path.isfile(file):
            # accelerate restores them, from a copy that has the key. The checkpoint may be read-only.
            with tempfile.TemporaryDirectory() as folder:
                torch.save({"step": 0, **random_states.read(file)}, random_states.of_process(folder, index))
                restored = "step" in call.proceed(
                    input_dir=folder, models=[], optimizers=[], schedulers=[], dataloaders=[], scaler=None
                )
        if not restored:
            patch.warn_once(f"the random states in {file} could not be restored")
        return {**attributes, "step": accelerator.step}
