"""dispatch_model() looks only for modules under the names of the map."""

import inspect
from pathlib import Path
from typing import Any

from accelerate import big_modeling
from accelerate.utils import OffloadedWeightsLoader, set_module_tensor_to_device

from hfpatch.bugs._shared.modules import tensor_at
from hfpatch.bugs.accelerate._dispatch import DISPATCH, Dispatch
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    parameters = inspect.signature(big_modeling.dispatch_model).parameters
    patch.only_if(bool({"device_map", "kwargs"} & set(parameters)), "dispatch_model() has been rewritten")

    @patch.wrap(DISPATCH, stage=Dispatch.LONE_WEIGHTS)
    def dispatch_model(call: Call) -> Any:
        model, folder, index = call.model, call.get("offload_dir"), call.get("offload_index")
        on_disk = {name: tensor_at(model, name) for name, place in call.device_map.items() if place == "disk"}
        lone = {name: each for name, each in on_disk.items() if each is not None and each.is_meta}
        if lone and (index or (folder and Path(folder, "index.json").exists())):
            store = OffloadedWeightsLoader(save_folder=folder, **({"index": index} if index else {}))
            for name in lone.keys() & set(store):
                set_module_tensor_to_device(model, name, "cpu", store[name].to(lone[name].dtype))
                patch.acted()  # forward() may not use it
        return call.proceed()
