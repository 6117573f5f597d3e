"""The exceptions moved to huggingface_hub.errors, and huggingface_hub.utils still exports each of them."""

import os
import sys
from typing import Any

from hfpatch.patching.handle import Patch

_MODULE = "huggingface_hub.utils._errors"
_NAMES = (
    *("BadRequestError", "DisabledRepoError", "EntryNotFoundError", "FileMetadataError", "GatedRepoError"),
    *("HfHubHTTPError", "LocalEntryNotFoundError", "RepositoryNotFoundError", "RevisionNotFoundError"),
    "hf_raise_for_status",
)


def apply(patch: Patch) -> None:
    file = os.path.join(sys.modules["huggingface_hub"].__path__[0], "utils", "_errors.py")
    patch.only_if(not os.path.exists(file) and _MODULE not in sys.modules, "the module is there")

    def look_up(name: str) -> Any:
        if name not in _NAMES:
            raise AttributeError(f"module {_MODULE!r} has no attribute {name!r}")
        patch.fired()
        return getattr(sys.modules["huggingface_hub.utils"], name)

    patch.add(_MODULE, {"__getattr__": look_up, "__all__": _NAMES})
