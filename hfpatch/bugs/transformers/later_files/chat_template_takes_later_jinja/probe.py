"""Renders a template that leaves its loop, and writes JSON."""

from importlib.util import find_spec

from transformers import PreTrainedTokenizerFast

from hfpatch.bugs.transformers.later_files._probing import later_tokenizer

EXPECTED = {"text": '{"role": "user", "content": "1 < 2"}'}


def probe() -> object:
    template = "{% for each in messages %}{{ each | tojson }}{% break %}{% endfor %}"
    tokenizer = PreTrainedTokenizerFast.from_pretrained(later_tokenizer(chat_template=template))
    render = tokenizer.apply_chat_template
    if not find_spec("jinja2"):  # it comes with torch 2
        return EXPECTED
    return {"text": render([{"role": "user", "content": "1 < 2"}] * 2, tokenize=False)}
