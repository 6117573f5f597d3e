"""prepare_model() checks a quantized model's device map, and misreads most maps but {"": 0}.

The check only raises, and reads nothing but `hf_device_map`. So a model that passes the right one shows it no map.
"""

from typing import Any, Mapping

import torch
from accelerate import Accelerator
from torch import nn

from hfpatch.bugs._shared.placement import CPU, DISK, place_of
from hfpatch.bugs.accelerate._prepare import PREPARE_MODEL, Prepare
from hfpatch.bugs.accelerate._version import RELEASE
from hfpatch.bugs.accelerate.prepare._models import with_settings
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap(PREPARE_MODEL, stage=Prepare.QUANTIZED)
    def prepare_model(call: Call) -> Any:
        model = call.model
        is_quantized = getattr(model, "is_loaded_in_8bit", False) or getattr(model, "is_loaded_in_4bit", False)
        return prepare_quantized(call, call.self, model) if is_quantized else call.proceed()

    def prepare_quantized(call: Call, accelerator: Accelerator, model: nn.Module) -> Any:
        device_map = getattr(model, "hf_device_map", None)
        if not device_map or _works(model, device_map) or not _can_train(accelerator, device_map):
            return call.proceed()
        patch.fired()
        own = vars(model)
        before = {name: own[name] for name in own.keys() & {"hf_device_map"}}  # a peft wrapper has none of its own
        own["hf_device_map"] = {}
        try:
            if "device_placement" in call:
                return call.proceed(device_placement=False)
            return call.proceed(self=with_settings(accelerator, device_placement=False))
        finally:
            del own["hf_device_map"]
            own.update(before)


def _works(model: nn.Module, device_map: Mapping[str, Any]) -> bool:
    if ((0, 17) if getattr(model, "is_loaded_in_8bit", False) else (0, 20)) > RELEASE:
        # There is no check yet. A transformers model refuses to move, and a wrapper moves, adapters and all.
        refuses = hasattr(type(model), "base_model_prefix") and type(model).to is not nn.Module.to
        return RELEASE >= (0, 18) or not refuses
    devices = set(device_map.values())
    if len(devices) > 1:
        return RELEASE >= (0, 30) or (RELEASE >= (0, 20) and next(iter(devices)) == 0)
    [device] = devices
    numbered = isinstance(device, torch.device) and device.index is not None
    return isinstance(device, int) or (RELEASE >= (0, 20) and numbered)


def _can_train(accelerator: Accelerator, device_map: Mapping[str, Any]) -> bool:
    places = {place_of(each, accelerator.device) for each in device_map.values()}
    if places & {CPU, DISK}:
        return False
    return places == {place_of(accelerator.device, accelerator.device)} or (
        len(places) > 1 and accelerator.distributed_type == "NO"
    )
