"""dispatch_model() moves a bitsandbytes model onto its one device with .to(), which an older transformers refuses."""

from __future__ import annotations

import re
from typing import Any

from hfpatch.patching.handle import Original, Patch
from hfpatch.patching.legacy import with_argument

_FORCE_HOOKS = 8  # its position


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.big_modeling:dispatch_model")
    def dispatch_model(original: Original, *args: Any, **kwargs: Any) -> Any:
        try:
            return original(*args, **kwargs)
        except ValueError as error:
            # The refusal comes before anything has changed, and which widths are refused differs by release.
            if not re.search(r"to(\(\))?` is not supported for `[48]-bit`", str(error)):
                raise
        patch.fired()
        # Hooks, as every accelerate before 1.2.0 gives such a model.
        args, kwargs = with_argument(args, kwargs, _FORCE_HOOKS, "force_hooks", True)
        return original(*args, **kwargs)
