"""What users call in loops, with hfpatch against without. Takes a model's folder."""

from __future__ import annotations

import functools
import json
import os
import sys
import tempfile
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, LlamaConfig, modeling_utils

import hfpatch
from lab.bench import segments

TEMPLATE = "{% for each in messages %}<{{ each.role }}>{{ each.content }}\n{% endfor %}"
CHAT = [{"role": "user", "content": "Hello there"}, {"role": "assistant", "content": "Hello"}]
TENSORS = 20_000
_SIZES = {"tokenizer": (20, 120), "chat-template": (20, 120), "generate": (4, 20), "pickle": (0, 1)}


class Calls:
    """The objects are made anew after each switch, since a patch may act as they are loaded."""

    def __init__(self, tokenizer_folder: str, scratch: str) -> None:
        self._folders, self._pickle = (tokenizer_folder, scratch), os.path.join(scratch, "many.bin")
        sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2, "num_hidden_layers": 2}
        AutoModelForCausalLM.from_config(LlamaConfig(vocab_size=32, **sizes)).save_pretrained(scratch)
        torch.save({f"layer.{number}": torch.zeros(1) for number in range(TENSORS)}, self._pickle)

    def switch(self, patched: bool, name: str) -> None:
        hfpatch.activate() if patched else hfpatch.deactivate()
        self._tokenizer: Any = None
        if name == "generate":
            self._model = AutoModelForCausalLM.from_pretrained(self._folders[1])
        elif name != "pickle":
            self._tokenizer = AutoTokenizer.from_pretrained(self._folders[0])
            self._tokenizer.chat_template = TEMPLATE

    def run(self, name: str, count: int) -> None:
        if name == "generate":
            self._model.generate(torch.tensor([[1, 3, 4]]), min_new_tokens=count, max_new_tokens=count, pad_token_id=0)
            return
        for _ in range(count):
            if name == "tokenizer":
                self._tokenizer("Hello there")
            elif name == "chat-template":
                self._tokenizer.apply_chat_template(CHAT)
            else:
                assert len(modeling_utils.load_state_dict(self._pickle)) == TENSORS


def main(tokenizer_folder: str, *names: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        calls = Calls(tokenizer_folder, scratch)
        for name in names:
            for patched in (True, False):
                calls.switch(patched, name)
                calls.run(name, _SIZES[name][1])
        segments.start_counting()
        labels = []
        for name in names:
            work, switch = functools.partial(calls.run, name), functools.partial(calls.switch, name=name)
            labels += segments.count(name, work, switch, _SIZES[name])
    print(json.dumps(labels))


if __name__ == "__main__":
    main(*sys.argv[1:])
