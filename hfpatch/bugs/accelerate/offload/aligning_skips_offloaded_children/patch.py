"""For a module that is not offloaded itself, align_module_device() moves all that lies below it too."""

from typing import Any

from accelerate.utils import modeling

from hfpatch.bugs._shared.modules import copy_of, saved_tensors
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.utils.modeling:align_module_device")
    def align_module_device(call: Call) -> Any:
        module = call.module
        moves_all = call.execution_device is not None and not modeling.has_offloaded_params(module)
        if not moves_all or not any("." in name and tensor.is_meta for name, tensor in saved_tensors(module)):
            return call.proceed()
        patch.fired()
        return call.proceed(module=copy_of(module, _modules={}))  # which shares the module's table of parameters
