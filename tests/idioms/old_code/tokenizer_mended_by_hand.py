"""People load the vocabulary before the base constructor, wrap _pad() on the object, and supply LLaMATokenizer."""

import transformers
from transformers import PreTrainedTokenizer
from transformers.models.auto.tokenization_auto import tokenizer_class_from_name

from tests.idioms.harness.calls import counted

REACHES = ["tokenizer-calls-old-pad", "tokenizer-sets-vocabulary-late", "tokenizer-class-has-old-name"]
NEEDS = ["transformers >=4.45.0"]


class LLaMATokenizer(PreTrainedTokenizer):
    vocab_size = 3

    def __init__(self):
        self.table = {"_": 0, "a": 1, "b": 2}
        super().__init__(pad_token="_", eos_token="<end>")

    @counted
    def get_vocab(self):
        return {**self.table, **self.added_tokens_encoder}

    def _tokenize(self, text):
        return list(text)

    def _convert_token_to_id(self, token):
        return self.table[token]

    def _pad(self, encoded_inputs, max_length=None, padding_strategy=None, pad_to_multiple_of=None):
        ids = encoded_inputs["input_ids"]
        return {"input_ids": [0] * ((max_length or 0) - len(ids)) + ids}


def run():
    tokenizer = LLaMATokenizer()
    pad = tokenizer._pad
    tokenizer._pad = lambda *args, padding_side, return_attention_mask, **kwargs: pad(*args, **kwargs)
    transformers.LLaMATokenizer = LLaMATokenizer
    return [
        tokenizer(["a", "ab<end>"], padding=True)["input_ids"],
        len(tokenizer),
        tokenizer_class_from_name("LLaMATokenizer").__name__,
    ]
