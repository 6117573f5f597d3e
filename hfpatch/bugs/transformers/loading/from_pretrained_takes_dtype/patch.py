"""dtype=, the later name of torch_dtype=, is handed to the model's constructor, which refuses it.

Only the refusal tells that it is not an argument of the model's or the config's own.
"""

from __future__ import annotations

from typing import Any

import torch

from hfpatch.bugs.transformers.loading.torch_dtype_takes_names.patch import named_dtype
from hfpatch.patching.handle import Original, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("transformers.modeling_utils:PreTrainedModel.from_pretrained")
    @patch.wrap("transformers.modeling_utils:PreTrainedModel._from_config")
    def build(original: Original, /, *args: Any, **kwargs: Any) -> Any:
        default = torch.get_default_dtype()
        try:
            return original(*args, **kwargs)
        except TypeError as error:
            if "dtype" not in kwargs or "__init__() got an unexpected keyword argument 'dtype'" not in str(error):
                raise
        patch.fired()
        torch.set_default_dtype(default)  # the failed call may have left it changed
        dtype = kwargs.pop("dtype")
        if dtype is not None:
            kwargs["torch_dtype"] = named_dtype(dtype)
        return original(*args, **kwargs)
