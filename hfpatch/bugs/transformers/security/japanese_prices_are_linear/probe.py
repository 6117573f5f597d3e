from __future__ import annotations

from transformers.models.gpt_neox_japanese.tokenization_gpt_neox_japanese import SubWordJapaneseTokenizer

from hfpatch.patching.probing.hostile import stalls

EXPECTED = {"stalls": False}


def probe() -> dict[str, bool]:
    tokenizer = SubWordJapaneseTokenizer(vocab={"a": 0}, ids_to_tokens={}, emoji={})
    return {"stalls": stalls(tokenizer.clean_text, "1,200円", "111111億" * 12)}
