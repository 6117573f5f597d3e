"""wandb lists numpy's number types as it is imported, two of them under their old second names."""

import sys
from typing import Any

from hfpatch.bugs.wandb.imports._service import patch_the_service
from hfpatch.patching.handle import Patch
from hfpatch.patching.module_view import ModuleView

_RENAMED = {"float_": "float64", "complex_": "complex128"}


def apply(patch: Patch) -> None:
    def get_module(name: str, *args: Any, **kwargs: Any) -> Any:
        module = sys.modules["wandb.util"].get_module(name, *args, **kwargs)
        if name != "numpy" or not module:
            return module
        lacking = {old: getattr(module, new) for old, new in _RENAMED.items() if not hasattr(module, old)}
        if lacking:
            patch.fired()
        return ModuleView(module, lacking) if lacking else module

    patch.replace("wandb.util:get_module", get_module, only_for="wandb.sdk.data_types._dtypes")
    patch_the_service(patch)
