"""`model, optimizer = accelerator.free_memory(model, optimizer)` raises TypeError."""

from inspect import Parameter
from typing import Any

from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    objects = Parameter("objects", Parameter.VAR_POSITIONAL)

    @patch.wrap("accelerate.accelerator:Accelerator.free_memory", adds=[objects])
    @patch.wrap("accelerate.accelerator:Accelerator.clear", adds=[objects])
    def free_memory(call: Call) -> Any:
        result = call.proceed()
        if not call.objects:
            return result
        patch.fired()
        return [None] * len(call.objects)
