"""A script gives the class of transformers 5 its old name, and the settings that it needs."""

import sys

import transformers

from tests.idioms.later_files._files import saved_tokenizer

REACHES = ["auto-tokenizer-knows-later-class", "tokenizer-reads-later-config"]


def run():
    saved_tokenizer(tokenizer_class="TokenizersBackend", backend="tokenizers", extra_special_tokens=["."])
    auto = transformers.AutoTokenizer
    sys.modules["transformers"].TokenizersBackend = transformers.PreTrainedTokenizerFast
    own = {"extra_special_tokens": {}, "additional_special_tokens": [], "clean_up_tokenization_spaces": True}
    tokenizer = auto.from_pretrained("model", **own, model_input_names=["input_ids", "token_type_ids"])
    return dict(tokenizer("ab.a")), tokenizer.decode([2, 3], skip_special_tokens=True)
