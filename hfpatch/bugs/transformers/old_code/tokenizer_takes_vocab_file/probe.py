"""Tokenizers that are made from their files, by keyword."""

from __future__ import annotations

import json
import tempfile
from pathlib import Path

from transformers import BertTokenizerFast, GPT2TokenizerFast

EXPECTED = {"BERT": [2, 5, 3], "GPT-2": [2]}


def probe() -> dict[str, list[int]]:
    words, pieces, merges = (Path(tempfile.mkdtemp(), name) for name in ("vocab.txt", "vocab.json", "merges.txt"))
    words.write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nab\n")
    pieces.write_text(json.dumps({"a": 0, "b": 1, "ab": 2, "<|endoftext|>": 3}))
    merges.write_text("#version: 0.2\na b\n")
    return {
        "BERT": BertTokenizerFast(vocab_file=str(words)).encode("ab"),
        "GPT-2": GPT2TokenizerFast(vocab_file=str(pieces), merges_file=str(merges)).encode("ab"),
    }
