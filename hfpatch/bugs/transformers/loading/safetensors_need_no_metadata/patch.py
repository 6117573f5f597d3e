"""transformers reads the format from a safetensors file's metadata, and a file may have none."""

from __future__ import annotations

from typing import Any

from transformers import modeling_utils

from hfpatch.patching.handle import Patch


def _as_pytorch(file: Any) -> Any:
    import wrapt  # here, so that only a job that meets the bug pays for it

    class AsPyTorch(wrapt.ObjectProxy):  # type: ignore[type-arg]
        def __enter__(self) -> Any:
            self.__wrapped__.__enter__()
            return self

        def metadata(self) -> dict[str, str]:
            return {"format": "pt"}

    return AsPyTorch(file)


def apply(patch: Patch) -> None:
    patch.only_if(hasattr(modeling_utils, "safe_open"), "safetensors is not installed")
    real = modeling_utils.safe_open

    def safe_open(*args: Any, **kwargs: Any) -> Any:
        file = real(*args, **kwargs)
        if file.metadata() is not None:  # a format that transformers does not know is still refused
            return file
        patch.fired()
        return _as_pytorch(file)

    # It is a class, and from_pretrained() calls it inline. Only this module's name for it changes.
    patch.replace("transformers.modeling_utils:safe_open", safe_open)
