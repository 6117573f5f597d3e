"""A model is built with its dtype as torch's default. If that fails, the default stays changed."""

from __future__ import annotations

from typing import Any

import torch

from hfpatch.patching.handle import Original, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("transformers.modeling_utils:PreTrainedModel.from_pretrained")
    @patch.wrap("transformers.modeling_utils:PreTrainedModel._from_config")
    def build(original: Original, /, *args: Any, **kwargs: Any) -> Any:
        default = torch.get_default_dtype()
        try:
            return original(*args, **kwargs)
        except BaseException:  # Ctrl-C in a notebook, too
            if torch.get_default_dtype() != default:
                torch.set_default_dtype(default)
                patch.fired()
            raise
