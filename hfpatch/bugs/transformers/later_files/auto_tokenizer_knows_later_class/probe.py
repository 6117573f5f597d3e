"""Loads a tokenizer that names the class of transformers 5."""

from transformers import AutoTokenizer

from hfpatch.bugs.transformers.later_files._probing import later_tokenizer

EXPECTED = {"ids": [3, 2]}


def probe() -> object:
    return {"ids": AutoTokenizer.from_pretrained(later_tokenizer(tokenizer_class="TokenizersBackend")).encode("abc")}
