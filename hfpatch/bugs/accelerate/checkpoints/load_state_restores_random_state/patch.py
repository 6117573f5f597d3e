"""torch's restricted loader refuses numpy's random state, and load_state() goes on without any of the generators."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from hfpatch.patching.handle import Original, Patch
from hfpatch.patching.helpers.safe_load import numpy_state_allowed
from hfpatch.patching.legacy import argument


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.checkpointing:load_accelerator_state")
    def load_accelerator_state(original: Original, *args: Any, **kwargs: Any) -> Any:
        if not any(Path(argument(args, kwargs, 0, "input_dir")).glob("random_states_*.pkl")):
            return original(*args, **kwargs)
        with numpy_state_allowed() as was_refused:
            result = original(*args, **kwargs)
        if was_refused:
            patch.fired()
        return result
