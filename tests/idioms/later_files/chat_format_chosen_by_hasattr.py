"""A script asks whether its transformers has chat templates, and else joins the turns itself."""

from transformers import AutoTokenizer, PreTrainedTokenizerBase

from tests.idioms.later_files._files import saved_tokenizer

REACHES = ["chat-template-takes-later-jinja"]


def run():
    saved_tokenizer()
    tokenizer = AutoTokenizer.from_pretrained("model", token="unused")
    return [hasattr(each, "apply_chat_template") for each in (tokenizer, PreTrainedTokenizerBase)]
