"""dispatch_model() moves a bitsandbytes model onto its one device with .to(), which an older transformers refuses."""

from __future__ import annotations

from typing import Any

from hfpatch._handle import Original, Patch
from hfpatch.patches._calls import argument, with_argument

_FORCE_HOOKS = 8  # its position


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.big_modeling:dispatch_model")
    def dispatch_model(original: Original, *args: Any, **kwargs: Any) -> Any:
        try:
            return original(*args, **kwargs)
        except ValueError as error:
            # The refusal comes before anything has changed, and which widths are refused differs by release.
            model = argument(args, kwargs, 0, "model")
            quantized = getattr(model, "is_loaded_in_4bit", False) or getattr(model, "is_loaded_in_8bit", False)
            if not quantized or not str(error).startswith("`.to` is not supported"):
                raise
        patch.fired()
        # Hooks, as every accelerate before 1.2.0 gives such a model.
        args, kwargs = with_argument(args, kwargs, _FORCE_HOOKS, "force_hooks", True)
        return original(*args, **kwargs)
