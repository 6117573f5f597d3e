from __future__ import annotations

from hfpatch.bugs._shared.probing.hostile import stalls
from hfpatch.bugs.transformers.security._probing import defined

EXPECTED = {"stalls": False}


def probe() -> dict[str, bool]:
    cls = defined("models.clvp.number_normalizer", "EnglishNormalizer")
    if cls is None:
        return {"stalls": False}
    return {"stalls": stalls(cls().normalize_numbers, "$1.50 on the 2nd", "1" * 15_000, times=30)}
