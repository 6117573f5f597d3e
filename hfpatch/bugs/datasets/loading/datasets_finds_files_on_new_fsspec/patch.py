"""In the old fsspec, `**` stood for any text, slashes included, wherever it was written."""

import contextvars
import re
from typing import Any

from datasets import data_files

from hfpatch.patching.handle import Call, Patch

_SEARCHES = (
    "datasets.data_files:resolve_pattern",
    "datasets.data_files:_resolve_single_pattern_locally",
    "datasets.data_files:_resolve_single_pattern_in_dataset_repository",
)
_PIECE = re.compile(r"\*\*|\[[^\]]+\]|.", re.DOTALL)
_WILDCARDS = {"**": ".*", "*": "[^/]*", "?": "."}

_searching = contextvars.ContextVar("searching", default=False)


def apply(patch: Patch) -> None:
    def search(call: Call) -> Any:
        before = _searching.set(True)
        try:
            return call.proceed()
        finally:
            _searching.reset(before)

    for target in _SEARCHES:
        if hasattr(data_files, target.partition(":")[2]):
            patch.wrap(target)(search)

    @patch.wrap("fsspec.utils:glob_translate")
    def translate(call: Call) -> Any:
        if not _searching.get() or not any("**" in part and part != "**" for part in call.pat.split("/")):
            return call.proceed()
        patch.fired()
        return "".join(map(_translate, _PIECE.findall(call.pat))) + r"\Z"


def _translate(piece: str) -> str:
    is_class = piece.startswith("[") and len(piece) > 1
    return piece if is_class else _WILDCARDS.get(piece, re.escape(piece))
