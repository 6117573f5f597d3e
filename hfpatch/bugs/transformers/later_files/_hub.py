"""Other files of the folder or the repository that from_pretrained() is reading."""

from __future__ import annotations

from pathlib import Path, PurePosixPath
from typing import Any

from hfpatch.bugs.transformers._version import RELEASE
from hfpatch.patching.handle import Call

_WHERE_TO_LOOK = ("cache_dir", "local_files_only", "proxies", "revision", "subfolder", "token", "use_auth_token")


def where_to_look(load: Call) -> dict[str, Any]:
    found = {name: load.get(name) for name in _WHERE_TO_LOOK if load.get(name) is not None}
    if RELEASE < (4, 32) and "token" in found:  # cached_file() has only the old name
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


def files_beside(load: Call, folder: str, suffix: str, neighbour: Path | None) -> list[Path]:
    """Those of a sub-folder. `neighbour` is a file that lies beside it, in the cache or not."""
    source, where = str(load.pretrained_model_name_or_path), where_to_look(load)
    here = neighbour.parent if neighbour else Path(source, where.get("subfolder", ""))
    names = {each.name for each in (here / folder).glob(f"*{suffix}")}
    if not Path(source).is_dir():
        path = PurePosixPath(where.get("subfolder", ""), folder)
        names.update(each.name for each in _listed(source, where) if each.parent == path and each.suffix == suffix)
    found = (file_beside(load, f"{folder}/{name}") for name in sorted(names))
    return [each for each in found if each is not None]


def _listed(repository: str, where: dict[str, Any]) -> list[PurePosixPath]:
    """Empty without the Hub. The cache then has what there is, as for any other file."""
    from huggingface_hub import model_info
    from transformers.utils.hub import is_offline_mode

    if where.get("local_files_only") or is_offline_mode():
        return []
    token = where.get("token", where.get("use_auth_token"))
    try:
        info = model_info(repository, revision=where.get("revision"), timeout=10, token=token)
    except OSError:
        return []
    return [PurePosixPath(each.rfilename) for each in info.siblings or ()]
