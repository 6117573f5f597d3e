"""accelerate's own walk through a model does not skip a child that is None."""

from typing import Any

from hfpatch.bugs._shared.modules import named_modules
from hfpatch.bugs.accelerate.device_maps._tied_parts import tied_parts
from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.stages import Nesting


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.utils.modeling:find_tied_parameters", stage=Nesting.OUTER)
    def find_tied_parameters(call: Call) -> Any:
        if not any(None in module._modules.values() for _, module in named_modules(call.model)):
            return call.proceed()
        patch.fired()
        return call.proceed(model=tied_parts(call.model))
