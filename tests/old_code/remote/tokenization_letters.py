"""A tokenizer in the style of ChatGLM's and Baichuan's: a late vocabulary, its own padding, and positions."""

import os

from transformers.tokenization_utils import PreTrainedTokenizer
from transformers.utils import PaddingStrategy


class LetterTokenizer(PreTrainedTokenizer):
    vocab_files_names = {"vocab_file": "letters.txt"}
    model_input_names = ["input_ids", "attention_mask"]

    def __init__(self, vocab_file, padding_side="left", **kwargs):
        special = {"unk_token": "<unk>", "pad_token": "<unk>", "bos_token": "<s>", "eos_token": "</s>"}
        super().__init__(padding_side=padding_side, **{**special, **kwargs})
        with open(vocab_file) as file:
            self.pieces = file.read().split("\n")

    @property
    def vocab_size(self):
        return len(self.pieces)

    def get_vocab(self):
        return {**{self._convert_id_to_token(i): i for i in range(self.vocab_size)}, **self.added_tokens_encoder}

    def _tokenize(self, text):
        return list(text)

    def _convert_token_to_id(self, token):
        return self.pieces.index(token) if token in self.pieces else 0

    def _convert_id_to_token(self, index):
        return self.pieces[index]

    def convert_tokens_to_string(self, tokens):
        return "".join(tokens)

    def build_inputs_with_special_tokens(self, token_ids_0, token_ids_1=None):
        return [self.bos_token_id, *token_ids_0, *(token_ids_1 or ())]

    def save_vocabulary(self, save_directory, filename_prefix=None):
        path = os.path.join(save_directory, "letters.txt")
        with open(path, "w") as file:
            file.write("\n".join(self.pieces))
        return (path,)

    def _pad(
        self,
        encoded_inputs,
        max_length=None,
        padding_strategy=PaddingStrategy.DO_NOT_PAD,
        pad_to_multiple_of=None,
        return_attention_mask=None,
    ):
        ids = encoded_inputs["input_ids"]
        gap = 0 if padding_strategy == PaddingStrategy.DO_NOT_PAD else max_length - len(ids)
        encoded_inputs["attention_mask"] = [0] * gap + encoded_inputs.get("attention_mask", [1] * len(ids))
        encoded_inputs["input_ids"] = [self.pad_token_id] * gap + ids
        return encoded_inputs
