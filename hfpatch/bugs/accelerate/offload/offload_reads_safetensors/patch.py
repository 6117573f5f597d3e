"""OffloadedWeightsLoader refuses an index alone, and hands safetensors a device that it takes only as text."""

from __future__ import annotations

import inspect
import os
from typing import Any

import torch

from hfpatch.bugs.accelerate._version import RELEASE
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    loader = patch.function("accelerate.utils.offload:OffloadedWeightsLoader.__init__")
    patch.only_if(bool({"device", "kwargs"} & set(inspect.signature(loader).parameters)), "it takes no device")

    @patch.wrap("accelerate.utils.offload:OffloadedWeightsLoader.__init__")
    def __init__(call: Call) -> Any:
        changes: dict[str, Any] = {}
        if RELEASE < (0, 22) and call.index is not None and call.state_dict is None and call.save_folder is None:
            changes["state_dict"] = {}
        if call.index and isinstance(call.device, torch.device):
            changes["device"] = str(call.device)
        if RELEASE[:2] == (0, 20) and any("safetensors_file" in each for each in (call.index or {}).values()):
            # It sets this at the first read, after a log message that fails unless an Accelerator exists.
            os.environ.setdefault("SAFETENSORS_FAST_GPU", "1")
        if changes:
            patch.fired()
        return call.proceed(**changes)
