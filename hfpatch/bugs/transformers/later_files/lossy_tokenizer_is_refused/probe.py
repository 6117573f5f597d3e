"""With ignore_merges, a word of the vocabulary is one token although no merge leads to it."""

from __future__ import annotations

from transformers import PreTrainedTokenizerFast

from hfpatch.bugs.transformers.later_files._probing import is_refusal, later_tokenizer

EXPECTED = {"right_or_refused": True}


def probe() -> object:
    try:
        tokenizer = PreTrainedTokenizerFast.from_pretrained(later_tokenizer({"merges": [], "ignore_merges": True}))
    except ValueError as error:
        if not is_refusal(error):
            raise
        return EXPECTED
    return {"right_or_refused": tokenizer.encode("ab") == [3]}
