"""To choose a default for offload_state_dict, it looks for the disk in a map that is None."""

from typing import Any

from hfpatch.bugs._shared.modules import has_empty_weights
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.big_modeling:load_checkpoint_and_dispatch")
    def load_checkpoint_and_dispatch(call: Call) -> Any:
        if call.device_map is not None or call.offload_state_dict is not None:
            return call.proceed()
        if has_empty_weights(call.model):  # the load would go through, and fill nothing
            patch.warn_once('a model with empty weights needs a device map to be loaded, such as {"": "cpu"}')
            return call.proceed()
        patch.fired()
        return call.proceed(offload_state_dict=False)
