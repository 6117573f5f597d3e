"""With ignore_merges, a word of the vocabulary is one token although no merge leads to it."""

from transformers import PreTrainedTokenizerFast

from hfpatch.bugs.transformers.later_files._probing import later_tokenizer

EXPECTED = {"ids": [3]}


def probe() -> object:
    folder = later_tokenizer({"merges": [], "ignore_merges": True})
    return {"ids": PreTrainedTokenizerFast.from_pretrained(folder).encode("ab")}
