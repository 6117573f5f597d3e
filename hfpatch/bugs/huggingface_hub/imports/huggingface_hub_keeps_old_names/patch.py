"""Later releases of huggingface_hub have removed or moved names."""

from typing import Any, Iterator

from hfpatch.bugs._shared.removed_names.lookup import serve_moved_names
from hfpatch.patching.handle import Patch


def _written_anew(module: str, name: str) -> Iterator[Any]:
    from hfpatch.bugs._shared.removed_names.hub import old_names

    return ([names[name]] for names in old_names().values() if name in names)


def apply(patch: Patch) -> None:
    serve_moved_names(patch, "huggingface_hub", _written_anew)
