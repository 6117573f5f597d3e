"""torch's restricted loader refuses numpy's random state, so Trainer cannot resume from its own checkpoint."""

from pathlib import Path
from typing import Any

from hfpatch.bugs._shared.safe_loading.numpy_random_state import numpy_state_allowed
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("transformers.trainer:Trainer._load_rng_state")
    def load_rng_state(call: Call) -> Any:
        if call.checkpoint is None or not any(Path(call.checkpoint).glob("rng_state*.pth")):
            return call.proceed()
        with numpy_state_allowed() as was_refused:
            result = call.proceed()
        if was_refused:
            patch.fired()
        return result
