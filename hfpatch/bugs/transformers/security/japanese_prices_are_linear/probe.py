from __future__ import annotations

from hfpatch.bugs._shared.probing.hostile import stalls
from hfpatch.bugs.transformers.security._probing import defined

EXPECTED = {"GPT-NeoX stalls": False, "GPTSAN stalls": False}

_GPTSAN = "gptsan_japanese.tokenization_gptsan_japanese"


def probe() -> dict[str, bool]:
    return {
        "GPT-NeoX stalls": _stalls("gpt_neox_japanese.tokenization_gpt_neox_japanese"),
        "GPTSAN stalls": _stalls(_GPTSAN) or _stalls(f"deprecated.{_GPTSAN}"),
    }


def _stalls(module: str) -> bool:
    cls = defined(f"models.{module}", "SubWordJapaneseTokenizer")
    return cls is not None and stalls(cls({"a": 0}, {}, {}).clean_text, "1,200円", "111111億" * 12)
