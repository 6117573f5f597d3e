"""torch_dtype="bfloat16", as a command line or a YAML file gives it, is refused."""

from __future__ import annotations

from typing import Any

import torch

from hfpatch.patching.handle import Original, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("transformers.modeling_utils:PreTrainedModel.from_pretrained")
    @patch.wrap("transformers.modeling_utils:PreTrainedModel._from_config")
    def build(original: Original, /, *args: Any, **kwargs: Any) -> Any:
        given = kwargs.get("torch_dtype")
        if named_dtype(given) is not given:
            patch.fired()
            kwargs["torch_dtype"] = named_dtype(given)
        return original(*args, **kwargs)


def named_dtype(value: Any) -> Any:
    """The dtype of that name, or else the value."""
    found = vars(torch).get(value) if isinstance(value, str) else None
    return found if isinstance(found, torch.dtype) else value
