"""transformers reads the format from a safetensors file's metadata, and a file may have none.

from_pretrained() does that inline, so the only place for a default is the name by which it opens the file.
"""

from contextlib import nullcontext
from types import SimpleNamespace
from typing import Any

from transformers import modeling_utils

from hfpatch.patching.handle import Patch


def apply(patch: Patch) -> None:
    patch.only_if(hasattr(modeling_utils, "safe_open"), "safetensors is not installed")
    real = modeling_utils.safe_open

    def safe_open(*args: Any, **kwargs: Any) -> Any:
        file = real(*args, **kwargs)
        if file.metadata() is not None:  # a format that transformers does not know is still refused
            return file
        patch.fired()
        readers = {name: getattr(file, name) for name in ("keys", "get_tensor", "get_slice")}
        return nullcontext(SimpleNamespace(**readers, metadata=lambda: {"format": "pt"}))

    patch.replace("transformers.modeling_utils:safe_open", safe_open)
