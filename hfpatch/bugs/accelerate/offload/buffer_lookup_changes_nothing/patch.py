"""get_non_persistent_buffers() adds the children's names to the module's own set, and buffers drop out of saves."""

from typing import Any

from hfpatch.bugs._shared.modules import copy_of
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.utils.modeling:get_non_persistent_buffers")
    def get_non_persistent_buffers(call: Call) -> Any:
        if not call.recurse:
            return call.proceed()
        own = call.module._non_persistent_buffers_set
        found = call.proceed(module=copy_of(call.module, _non_persistent_buffers_set=set(own)))
        if any(name in found and name not in own for name in call.module._buffers):
            patch.acted()  # it matters only if the model is saved
        return found
