"""from_pretrained() passes offload_index to a dispatch_model() that does not know it yet."""

from __future__ import annotations

import inspect
from typing import Any

from accelerate import dispatch_model

from hfpatch.patching.handle import Original, Patch

_INDEX = inspect.Parameter("offload_index", inspect.Parameter.KEYWORD_ONLY, default=None)


def apply(patch: Patch) -> None:
    patch.only_if(_INDEX.name not in inspect.signature(dispatch_model).parameters, "it has the argument")

    @patch.wrap("accelerate.big_modeling:dispatch_model", adds=[_INDEX])
    def dispatch(original: Original, *args: Any, **kwargs: Any) -> Any:
        if _INDEX.name in kwargs:
            # An index of weights that were written out is in the offload folder too, where this release reads it.
            if any("safetensors_file" in entry for entry in (kwargs.pop(_INDEX.name) or {}).values()):
                raise ValueError("Offloading a safetensors checkpoint to the disk needs accelerate>=0.15.0.")
            patch.fired()
        return original(*args, **kwargs)
