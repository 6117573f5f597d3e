"""dispatch_model() looks only for modules under the names of the map."""

import inspect
from typing import Any

from accelerate import big_modeling
from accelerate.utils import OffloadedWeightsLoader, set_module_tensor_to_device

from hfpatch.bugs._shared.modules import owner_of, tensor_at
from hfpatch.bugs._shared.offloading import offloading_hook
from hfpatch.bugs.accelerate._dispatch import DISPATCH, Dispatch
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    parameters = inspect.signature(big_modeling.dispatch_model).parameters
    patch.only_if(bool({"device_map", "kwargs"} & set(parameters)), "dispatch_model() has been rewritten")

    @patch.wrap(DISPATCH, stage=Dispatch.LONE_WEIGHTS)
    def dispatch_model(call: Call) -> Any:
        model = call.proceed()
        lone = [name for name, place in call.device_map.items() if place == "disk" and _has_no_hook(model, name)]
        if not lone:
            return model
        index = {"index": call.offload_index} if call.get("offload_index") else {}
        store = OffloadedWeightsLoader(save_folder=call.offload_dir, **index)
        for name in set(store).intersection(lone):
            set_module_tensor_to_device(model, name, "cpu", store[name].to(tensor_at(model, name).dtype))
            patch.acted()  # forward() may not use it
        return model


def _has_no_hook(model: Any, name: str) -> bool:
    tensor = tensor_at(model, name)
    return tensor is not None and tensor.is_meta and not offloading_hook(owner_of(model, name))
