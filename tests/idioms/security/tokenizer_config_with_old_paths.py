"""Old versions wrote the paths of their own machine into tokenizer_config.json. Some of those still exist."""

import shutil
from pathlib import Path

from transformers import BertTokenizer, BertTokenizerFast

from tests.idioms.security._files import move_to_hub_cache, write

REACHES = ["tokenizer-files-stay-in-folder"]


def run():
    settings = {"vocab_file": "first/vocab.txt", "special_tokens_map_file": "/gone/special_tokens_map.json"}
    write("first/tokenizer_config.json", {**settings, "tokenizer_class": "BertTokenizer"})
    Path("first/vocab.txt").write_text("[UNK]\n[CLS]\n[SEP]\n[PAD]\n[MASK]\na\n")
    Path("larger.txt").write_text("[UNK]\n[CLS]\n[SEP]\n[PAD]\n[MASK]\nb\na\n")
    shutil.copytree("first", "copy")
    snapshot = move_to_hub_cache("copy", "someone/tokenizer")
    loaded = [cls.from_pretrained(place) for cls in (BertTokenizer, BertTokenizerFast) for place in ("first", snapshot)]
    loaded.append(BertTokenizer.from_pretrained(snapshot, vocab_file="larger.txt"))
    return [each.encode("a b") for each in loaded]
