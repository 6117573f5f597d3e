"""transformers 4.56 renamed torch_dtype."""

from __future__ import annotations

from typing import Any

from hfpatch.bugs.transformers.later_files._configs import Entries, after_reading, before_writing, sections
from hfpatch.bugs.transformers.later_files._versions import series, written_by
from hfpatch.patching.handle import Patch

_RENAMED_IN = (4, 56)
_NAMES = ("float16", "bfloat16", "float32", "float64")


def apply(patch: Patch) -> None:
    def translate(entries: Entries) -> None:
        for section in sections(entries) if series(written_by(entries)) >= _RENAMED_IN else ():
            if section.get("dtype") in _NAMES and section.get("torch_dtype") is None:
                section["torch_dtype"] = section["dtype"]
                patch.acted()  # most loads never look at it

    after_reading(patch, translate)
    before_writing(patch, '"dtype"', _without_stale_dtype)


def _without_stale_dtype(config: Any, entries: Entries) -> None:
    for section in sections(entries) if series(written_by(vars(config))) >= _RENAMED_IN else ():
        if section.get("dtype") in _NAMES and section.get("torch_dtype"):
            del section["dtype"]
