"""Loads a tokenizer whose two templates have files of their own."""

from pathlib import Path

from transformers import PreTrainedTokenizerFast

from hfpatch.bugs.transformers.later_files._probing import later_tokenizer

EXPECTED = {"default": "{{ messages }}", "tool_use": "{{ tools }}"}


def probe() -> object:
    folder = later_tokenizer()
    Path(folder, "chat_template.jinja").write_text(EXPECTED["default"])
    Path(folder, "additional_chat_templates").mkdir()
    Path(folder, "additional_chat_templates", "tool_use.jinja").write_text(EXPECTED["tool_use"])
    tokenizer = PreTrainedTokenizerFast.from_pretrained(folder)
    if not isinstance(getattr(tokenizer, "chat_template", None), str):
        return getattr(tokenizer, "chat_template", None)
    return {"default": tokenizer.get_chat_template(), "tool_use": tokenizer.get_chat_template(tools=[])}
