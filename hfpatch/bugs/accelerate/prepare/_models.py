"""What `prepare_model` does, in every version."""

import copy
from typing import Any

from accelerate import Accelerator

from hfpatch.patching.handle import Call


def places_model(call: Call) -> bool:
    requested = call.get("device_placement")
    if requested is None:
        return bool(call.self.device_placement) and call.self.distributed_type != "FSDP"
    return bool(requested)


def with_settings(accelerator: Accelerator, **settings: Any) -> Accelerator:
    """A copy for one call. It shares the lists of prepared objects, and nobody else sees the settings."""
    duplicate = copy.copy(accelerator)
    vars(duplicate).update(settings)
    return duplicate
