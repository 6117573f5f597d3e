"""The pattern for empty headings can divide a number in exponentially many ways, and tries all if text follows."""

from __future__ import annotations

import re
from typing import Any

from hfpatch.patching.handle import Call, Patch

_MARK = "\ufdd0"  # Unicode keeps it for such a use
_NUMBERED = re.compile(r"# ((?:\.?[\dixv]){12,})[^\S\n]*(?=(\S)?)")
_TOO_LONG = re.compile(r"^(#+ )(?=.{100})", re.MULTILINE)  # such a line stops being a heading first


def apply(patch: Patch) -> None:
    @patch.wrap("transformers.models.nougat.tokenization_nougat_fast:NougatTokenizerFast.post_process_single")
    def post_process_single(call: Call) -> Any:
        text = call.generation
        slow = [each.start(1) for each in _NUMBERED.finditer(text) if each[2]]
        places = sorted({*slow} - _demoted(text)) if slow else []
        if not places:
            return call.proceed()
        patch.fired()
        hidden = _MARK.join(text[start:end] for start, end in zip([0, *places], [*places, len(text)]))
        return call.proceed(generation=hidden).replace(_MARK, "")


def _demoted(text: str) -> set[int]:
    return {each.end(1) for each in _TOO_LONG.finditer(text)}
