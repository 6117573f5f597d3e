from __future__ import annotations

from hfpatch.bugs._shared.probing.hostile import stalls
from hfpatch.bugs.transformers.security._probing import defined

EXPECTED = {"stalls": False}


def probe() -> dict[str, bool]:
    cls = defined("models.marian.tokenization_marian", "MarianTokenizer")
    if cls is None:
        return {"stalls": False}
    tokenizer = cls.__new__(cls)  # this method needs none of its files
    return {"stalls": stalls(tokenizer.remove_language_code, ">>de<< Hello", ">" * 20_000, times=100)}
