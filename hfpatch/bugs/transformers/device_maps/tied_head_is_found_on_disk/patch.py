"""from_pretrained() makes the index of the disk from the checkpoint's names."""

from typing import Any

from hfpatch.bugs._shared.modules import device_in, saved_tensors
from hfpatch.bugs.accelerate._dispatch import DISPATCH, Dispatch
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap(DISPATCH, stage=Dispatch.ARGUMENTS)
    def dispatch_model(call: Call) -> Any:
        index = call.get("offload_index")
        if not index:
            return call.proceed()
        tensors = dict(saved_tensors(call.model))
        listed = {id(tensors[name]): {"weight_name": name, **entry} for name, entry in index.items() if name in tensors}
        lacking = {
            name: listed[id(each)]
            for name, each in tensors.items()
            if name not in index and "safetensors_file" in listed.get(id(each), ())
            if device_in(call.device_map, name) == "disk"
        }
        if not lacking:
            return call.proceed()
        patch.acted()  # a later accelerate may find it by the tie
        return call.proceed(offload_index={**index, **lacking})
