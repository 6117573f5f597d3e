"""load_offloaded_weights() asks numpy for bfloat16, though the function for a single weight knows better."""

import os
from typing import Any

from accelerate.utils import modeling, offload

from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.utils.modeling:load_offloaded_weights")
    def load_offloaded_weights(call: Call) -> Any:
        index = call.index or {}
        unknown = [name for name, record in index.items() if record["dtype"].startswith(("bfloat16", "float8_"))]
        if not unknown:
            return call.proceed()
        patch.fired()
        for name in unknown:
            weight = offload.load_offloaded_weight(os.path.join(call.offload_folder, f"{name}.dat"), index[name])
            modeling.set_module_tensor_to_device(call.model, name, "cpu", value=weight)
        return call.proceed(index={name: index[name] for name in index.keys() - unknown})
