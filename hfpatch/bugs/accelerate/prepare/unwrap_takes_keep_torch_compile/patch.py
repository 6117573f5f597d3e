"""Trainer asks unwrap_model() to take off torch.compile's wrapper, which an older accelerate cannot."""

from __future__ import annotations

from inspect import Parameter
from typing import Any

from accelerate.utils.other import is_compiled_module

from hfpatch.patching.handle import Original, Patch

_KEEP = Parameter("keep_torch_compile", Parameter.POSITIONAL_OR_KEYWORD, default=True)


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.accelerator:Accelerator.unwrap_model", adds=[_KEEP])
    def unwrap_model(original: Original, self: Any, *args: Any, **kwargs: Any) -> Any:
        if len(args) != 3 and _KEEP.name not in kwargs:
            return original(self, *args, **kwargs)
        patch.fired()
        keep = args[2] if len(args) == 3 else kwargs.pop(_KEEP.name)
        if keep:
            return original(self, *args[:2], **kwargs)
        model = args[0] if args else kwargs.pop("model")
        # Beforehand, or the original would take DDP out from under the compiled model that is still training.
        return original(self, model._orig_mod if is_compiled_module(model) else model, *args[1:2], **kwargs)
