"""get_max_memory() puts a tensor on each GPU before it asks for the free memory, and one failure ends it."""

from __future__ import annotations

from typing import Any

import psutil
import torch

from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.utils.modeling:get_max_memory")
    def get_max_memory(call: Call) -> Any:
        if call.max_memory is not None or not torch.cuda.is_available():
            return call.proceed()
        faults = {gpu: _fault_of(gpu) for gpu in range(torch.cuda.device_count())}
        usable = [gpu for gpu, fault in faults.items() if fault is None]
        if len(usable) in (0, len(faults)):
            return call.proceed()
        patch.fired()
        for gpu, fault in faults.items():
            if fault is not None:
                patch.warn_once(f"GPU {gpu} cannot be used, and gets no part of the model: {fault}")
        return {**{gpu: torch.cuda.mem_get_info(gpu)[0] for gpu in usable}, "cpu": psutil.virtual_memory().available}


def _fault_of(gpu: int) -> str | None:
    try:
        torch.tensor([0], device=gpu)
    except RuntimeError as error:
        return str(error).partition("\n")[0]
    return None
