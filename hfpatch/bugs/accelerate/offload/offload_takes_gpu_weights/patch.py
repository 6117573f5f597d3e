"""offload_weight() hands a tensor to numpy wherever it is."""

from typing import Any

from hfpatch.bugs.accelerate._checkpoint_loading import OFFLOAD_WEIGHT, Loading
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap(OFFLOAD_WEIGHT, stage=Loading.FORMAT)
    def offload_weight(call: Call) -> Any:
        if call.weight.device.type in ("cpu", "meta"):
            return call.proceed()
        patch.fired()
        return call.proceed(weight=call.weight.cpu())
