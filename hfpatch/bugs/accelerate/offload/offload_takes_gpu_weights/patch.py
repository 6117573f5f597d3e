"""offload_weight() hands a tensor to numpy wherever it is."""

from __future__ import annotations

from typing import Any

from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.utils.offload:offload_weight")
    def offload_weight(call: Call) -> Any:
        if call.weight.device.type in ("cpu", "meta"):
            return call.proceed()
        patch.fired()
        return call.proceed(weight=call.weight.cpu())
