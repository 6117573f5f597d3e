"""Loads a tokenizer whose template has a file of its own."""

from __future__ import annotations

from pathlib import Path

from transformers import PreTrainedTokenizerFast

from hfpatch.bugs.transformers.later_files._probing import later_tokenizer

EXPECTED = {"template": "{{ messages }}"}


def probe() -> object:
    folder = later_tokenizer()
    Path(folder, "chat_template.jinja").write_text(EXPECTED["template"])
    return {"template": getattr(PreTrainedTokenizerFast.from_pretrained(folder), "chat_template", None)}
