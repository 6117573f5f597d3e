"""Other files of the folder or the repository that from_pretrained() is reading."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from hfpatch.bugs.transformers.later_files._versions import SERIES
from hfpatch.patching.handle import Call

_WHERE_TO_LOOK = ("cache_dir", "local_files_only", "proxies", "revision", "subfolder", "token", "use_auth_token")


def where_to_look(load: Call) -> dict[str, Any]:
    found = {name: load.get(name) for name in _WHERE_TO_LOOK if load.get(name) is not None}
    if SERIES < (4, 32) and "token" in found:  # cached_file() has only the old name
        found["use_auth_token"] = found.pop("token")
    return found


def file_beside(load: Call, name: str, **options: Any) -> Path | None:
    """Downloaded like the rest, if it is on the Hub."""
    from transformers.utils.hub import cached_file

    source = str(load.pretrained_model_name_or_path)
    if Path(source).is_file() or "://" in source:
        return None
    optional = {"_raise_exceptions_for_missing_entries": False, "_raise_exceptions_for_connection_errors": False}
    found = cached_file(source, name, **{**where_to_look(load), **optional, **options})
    return Path(found) if found else None
