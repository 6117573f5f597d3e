"""torch's restricted loader refuses numpy's random state, and load_state() goes on without any of the generators."""

from pathlib import Path
from typing import Any

from hfpatch.bugs._shared.safe_loading.numpy_random_state import numpy_state_allowed
from hfpatch.bugs.accelerate._state_loading import LOAD_STATE, Resuming
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap(LOAD_STATE, stage=Resuming.RANDOM_STATE)
    def load_accelerator_state(call: Call) -> Any:
        if not Path(call.input_dir, f"random_states_{call.process_index}.pkl").exists():
            return call.proceed()
        with numpy_state_allowed() as was_refused:
            result = call.proceed()
        if was_refused:
            patch.fired()
        return result
