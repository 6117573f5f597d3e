"""For code that cannot be told from code that only tries the import."""

import functools
import sys
from typing import Any

from hfpatch.bugs._shared.removed_names.cached_download import cached_download
from hfpatch.patching.handle import Patch


def apply(patch: Patch) -> None:
    patch.only_if(not hasattr(sys.modules["huggingface_hub"], "cached_download"), "huggingface_hub has the function")

    @functools.wraps(cached_download)
    def counted(*args: Any, **kwargs: Any) -> str:
        patch.fired()
        return cached_download(*args, **kwargs)

    patch.add("huggingface_hub:cached_download", counted)
