"""What `prepare_model` does about placement, in every release."""

from __future__ import annotations

from accelerate import Accelerator

from hfpatch.patching.legacy import Args, Kwargs, argument


def places_model(accelerator: Accelerator, args: Args, kwargs: Kwargs) -> bool:
    requested = argument(args, kwargs, 0, "device_placement")
    if requested is None:
        return bool(accelerator.device_placement) and accelerator.distributed_type != "FSDP"
    return bool(requested)
