"""get_state_dict_offloaded_model() brings only the offloaded weights to the CPU."""

from typing import Any

from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.utils.modeling:get_state_dict_offloaded_model")
    def get_state_dict_offloaded_model(call: Call) -> Any:
        found = call.proceed()
        on_cpu = {name: tensor.to("cpu") for name, tensor in found.items()}
        if any(on_cpu[name] is not tensor for name, tensor in found.items()):
            patch.fired()
        return on_cpu
