"""What a model's own code reads from a config class of its own."""

from __future__ import annotations

from hfpatch.bugs.transformers.old_code._probing import SumConfig

EXPECTED = {"pad_token_id": None, "is_decoder": False, "tie_word_embeddings": True, "max_length": 64, "top_k": 50}


def probe() -> dict[str, object]:
    config = SumConfig(max_length=64)
    return {name: getattr(config, name, "gone") for name in EXPECTED}
