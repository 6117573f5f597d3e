"""Loads a tokenizer of transformers 5, which does not return token_type_ids."""

from transformers import PreTrainedTokenizerFast

from hfpatch.bugs.transformers.later_files._probing import later_tokenizer

EXPECTED = {"inputs": ["attention_mask", "input_ids"]}


def probe() -> object:
    return {"inputs": sorted(PreTrainedTokenizerFast.from_pretrained(later_tokenizer(backend="tokenizers"))("ab"))}
