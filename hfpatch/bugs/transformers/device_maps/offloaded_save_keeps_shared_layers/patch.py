"""For a layer that is used twice, save_pretrained() asks the parent for the weight, and keeps a blank in its place."""

from typing import Any

from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.utils.modeling:get_state_dict_from_offload")
    def get_state_dict_from_offload(call: Call) -> Any:
        *path, name = call.module_name.split(".")
        is_blank = isinstance(call.state_dict.get(call.module_name), str)
        if not is_blank or name in {**call.module._parameters, **call.module._buffers}:
            return call.proceed()
        layers = dict(call.module.named_modules(remove_duplicate=False))
        inner = next(filter(layers.__contains__, (".".join(path[start:]) for start in range(len(path)))), None)
        if inner is None:
            return call.proceed()
        patch.fired()
        return call.proceed(module=layers[inner])
