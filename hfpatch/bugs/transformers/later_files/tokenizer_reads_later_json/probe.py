"""Loads a tokenizer whose merges are pairs."""

from transformers import PreTrainedTokenizerFast

from hfpatch.bugs.transformers.later_files._probing import later_tokenizer

EXPECTED = {"ids": [3, 2]}


def probe() -> object:
    return {"ids": PreTrainedTokenizerFast.from_pretrained(later_tokenizer({"merges": [["a", "b"]]})).encode("abc")}
