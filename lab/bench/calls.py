"""What users call in loops, with hfpatch against without. Takes the folder of a tokenizer."""

from __future__ import annotations

import functools
import json
import sys
import tempfile

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, LlamaConfig

import hfpatch
from lab.bench import segments

TEMPLATE = "{% for each in messages %}<{{ each.role }}>{{ each.content }}\n{% endfor %}"
CHAT = [{"role": "user", "content": "Hello there"}, {"role": "assistant", "content": "Hello"}]
_SIZES = {"tokenizer": (20, 120), "chat-template": (20, 120), "generate": (4, 24)}


class Calls:
    """The objects are loaded anew after each switch, since a patch may act then."""

    def __init__(self, tokenizer_folder: str, scratch: str) -> None:
        self._folder = scratch
        sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2, "num_hidden_layers": 2}
        AutoModelForCausalLM.from_config(LlamaConfig(vocab_size=32, **sizes)).save_pretrained(scratch)
        # The same kind with few tokens: loading the real one takes minutes under valgrind.
        tokenizer = AutoTokenizer.from_pretrained(tokenizer_folder).train_new_from_iterator(["Hello there"], 300)
        tokenizer.save_pretrained(scratch)

    def switch(self, patched: bool, name: str) -> None:
        hfpatch.activate() if patched else hfpatch.deactivate()
        if name == "generate":
            self._model = AutoModelForCausalLM.from_pretrained(self._folder)
        else:
            self._tokenizer = AutoTokenizer.from_pretrained(self._folder)
            self._tokenizer.chat_template = TEMPLATE

    def run(self, name: str, count: int) -> None:
        if name == "generate":
            self._model.generate(torch.tensor([[1, 3, 4]]), min_new_tokens=count, max_new_tokens=count, pad_token_id=0)
            return
        for _ in range(count):
            self._tokenizer("Hello there") if name == "tokenizer" else self._tokenizer.apply_chat_template(CHAT)


def main(tokenizer_folder: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        calls = Calls(tokenizer_folder, scratch)
        for name, sizes in _SIZES.items():
            for patched in (True, False):
                calls.switch(patched, name)
                calls.run(name, sizes[1])
        segments.start_counting()
        labels = []
        for name, sizes in _SIZES.items():
            work, switch = functools.partial(calls.run, name), functools.partial(calls.switch, name=name)
            labels += segments.count(name, work, switch, sizes)
    print("\n" + json.dumps(labels))


if __name__ == "__main__":
    main(*sys.argv[1:])
