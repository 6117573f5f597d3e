"""A tokenizer that loads its vocabulary after the base constructor."""

from __future__ import annotations

from typing import Any

from transformers import PreTrainedTokenizer

EXPECTED = {"ids": [2, 1, 0], "length": 3}


class Letters(PreTrainedTokenizer):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(unk_token="?", **kwargs)
        self.encoder = {"?": 0, "a": 1, "b": 2}

    @property
    def vocab_size(self) -> int:
        return len(self.encoder)

    def get_vocab(self) -> dict[str, int]:
        return dict(self.encoder)

    def _tokenize(self, text: str) -> list[str]:
        return list(text)

    def _convert_token_to_id(self, token: str) -> int:
        return self.encoder.get(token, 0)


def probe() -> dict[str, object]:
    tokenizer = Letters()
    return {"ids": tokenizer.encode("bax", add_special_tokens=False), "length": len(tokenizer)}
