"""tokenizer.json, as a fast tokenizer is about to read it."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Iterator

import tokenizers

from hfpatch.bugs.transformers.later_files._versions import series
from hfpatch.patching.handle import Call

TOKENIZERS = series(tokenizers.__version__)


def content_of(init: Call) -> bytes:
    """Empty if it will not be read. Searching is much quicker than parsing, most of all for a word without quotes."""
    file = init.get("tokenizer_file")
    is_read = file is not None and init.get("tokenizer_object") is None and not init.get("from_slow")
    return Path(file).read_bytes() if is_read and Path(file).is_file() else b""


def metaspaces(step: Any) -> Iterator[dict[str, Any]]:
    """Those in a pre-tokenizer or a decoder, which may be a sequence of others."""
    if isinstance(step, dict):
        if step.get("type") == "Metaspace":
            yield step
        for each in (*step.get("pretokenizers", ()), *step.get("decoders", ())):
            yield from metaspaces(each)
