"""A tokenizer that pads on the left by itself."""

from __future__ import annotations

from typing import Any

from transformers import PreTrainedTokenizer

EXPECTED = [[0, 1], [1, 2]]


class Letters(PreTrainedTokenizer):
    vocab_size = 3

    def get_vocab(self) -> dict[str, int]:
        return {"_": 0, "a": 1, "b": 2}

    def _tokenize(self, text: str) -> list[str]:
        return list(text)

    def _convert_token_to_id(self, token: str) -> int:
        return self.get_vocab()[token]

    def _pad(
        self,
        encoded_inputs: Any,
        max_length: Any = None,
        padding_strategy: Any = None,
        pad_to_multiple_of: Any = None,
        return_attention_mask: Any = None,
    ) -> Any:
        ids = encoded_inputs["input_ids"]
        return {"input_ids": [0] * ((max_length or 0) - len(ids)) + ids}


def probe() -> list[list[int]]:
    return Letters(pad_token="_")(["a", "ab"], padding=True, add_special_tokens=False)["input_ids"]
