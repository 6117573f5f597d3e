"""CpuOffload.pre_forward() moves its own module, and only then offloads the previous one."""

import copy
from typing import Any

from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.hooks:CpuOffload.pre_forward")
    def pre_forward(call: Call) -> Any:
        previous = call.self.prev_module_hook
        if previous is None:
            return call.proceed()
        patch.acted()
        previous.offload()
        alone = copy.copy(call.self)
        alone.prev_module_hook = None
        return call.proceed(self=alone)
