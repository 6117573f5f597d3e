"""accelerate reads weights and saved states with torch.load(), and no restriction that holds."""

from __future__ import annotations

from typing import Any

from accelerate.utils import modeling

from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.helpers.guarded_loads import Guard
from hfpatch.patching.helpers.run_state import RunState


def apply(patch: Patch) -> None:
    guard = Guard(patch, "checkpoint-runs-no-code")

    @patch.wrap("accelerate.checkpointing:load_accelerator_state")
    def load_accelerator_state(call: Call) -> Any:
        if (call.get("load_kwargs") or {}).get("weights_only") is False:  # the caller vouches for the files
            return call.proceed()
        return guard.run(call, RunState([*call.optimizers, *call.schedulers]))

    patch.wrap("accelerate.utils.modeling:load_checkpoint_in_model")(guard.weights)
    if hasattr(modeling, "load_state_dict"):
        patch.wrap("accelerate.utils.modeling:load_state_dict")(guard.weights)
