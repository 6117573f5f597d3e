"""The names that huggingface_hub has removed and that old libraries import, by the module that had them."""

from __future__ import annotations

import os
from typing import Any, NoReturn

from hfpatch.bugs._shared.removed_names.cached_download import cached_download
from hfpatch.bugs._shared.removed_names.real_release import way_to_real_release


class HfFolder:
    @classmethod
    def get_token(cls) -> str | None:
        from huggingface_hub import get_token

        return get_token()

    @classmethod
    def save_token(cls, token: str = "") -> NoReturn:
        raise RuntimeError(f"hfpatch: HfFolder is back only to read the token. {way_to_real_release()}")

    delete_token = save_token


def old_names() -> dict[str, dict[str, Any]]:
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.join("~", ".cache")
    home = os.path.expanduser(os.environ.get("HF_HOME") or os.path.join(cache, "huggingface"))
    return {
        "huggingface_hub": {"cached_download": cached_download, "HfFolder": HfFolder},
        "huggingface_hub.constants": {"hf_cache_home": home},
    }
