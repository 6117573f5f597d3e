"""copy=False meant "only if needed" on numpy 1, and means "never" on numpy 2."""

from __future__ import annotations

from typing import Any

import numpy

from hfpatch.patching.handle import Patch
from hfpatch.patching.module_view import ModuleView


def apply(patch: Patch) -> None:
    def array(values: Any, *args: Any, copy: bool | None = True, **kwargs: Any) -> Any:
        if copy is False and isinstance(values, list) and not numpy.__version__.startswith("1."):
            patch.fired()
            copy = None
        return numpy.array(values, *args, copy=copy, **kwargs)

    patch.replace("datasets.formatting.formatting:np", ModuleView(numpy, {"array": array}))
