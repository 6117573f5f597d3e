"""A script sets a template of its own, whatever the folder has. It counts on tojson's escapes."""

from pathlib import Path

from transformers import AutoTokenizer

from tests.idioms.later_files._files import saved_tokenizer

REACHES = ["chat-template-file-is-read", "chat-template-takes-later-jinja"]
NEEDS = ["transformers >=4.34.0", "torch >=2.0.0"]


def run():
    saved_tokenizer(extra_special_tokens={})
    Path("model/chat_template.jinja").write_text("{{ messages[0].content }}")
    tokenizer = AutoTokenizer.from_pretrained("model")
    tokenizer.chat_template = "{{ messages | tojson }}"
    return tokenizer.apply_chat_template([{"role": "user", "content": "<é>"}], tokenize=False)
