from __future__ import annotations

import json
from typing import Any

from transformers import BertTokenizer, PreTrainedTokenizerFast

from hfpatch.bugs._shared.probing.hostile import error_of
from hfpatch.bugs.transformers.security._probing import model_folder, vocabulary

EXPECTED = {"its own": True, "vocab_file": False, "fast_tokenizer_files": False}


def probe() -> dict[str, bool]:
    folder = model_folder(tokenizer=vocabulary("a"))
    (folder.parent / "tokenizer.1.0.json").write_text(json.dumps(vocabulary("secret")))
    slow = model_folder()
    (slow / "vocab.txt").write_text("[UNK]\na\n")
    (slow.parent / "private.txt").write_text("[UNK]\nsecret\n")

    def knows(word: str, cls: Any, **settings: Any) -> bool:
        source, words = slow if cls is BertTokenizer else folder, set()
        (source / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": cls.__name__, **settings}))
        error_of(lambda: words.update(cls.from_pretrained(str(source)).get_vocab()))
        return word in words

    return {
        "its own": knows("a", BertTokenizer) and knows("a", PreTrainedTokenizerFast),
        "vocab_file": knows("secret", BertTokenizer, vocab_file=str(slow.parent / "private.txt")),
        "fast_tokenizer_files": knows(
            "secret", PreTrainedTokenizerFast, fast_tokenizer_files=["../tokenizer.1.0.json"]
        ),
    }
