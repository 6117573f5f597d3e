"""A script catches the error for an unknown architecture, and registers a class for it."""

from transformers import AutoConfig, GPT2Config

from tests.idioms.later_files._files import rewrite, saved

REACHES = ["unknown-model-type-is-explained"]


class ChatConfig(GPT2Config):
    model_type = "nanochat"


def run():
    saved("gpt2")
    rewrite("model/config.json", model_type="nanochat")
    try:
        AutoConfig.from_pretrained("model")
    except (KeyError, ValueError) as error:
        missing = error.args[0] if isinstance(error, KeyError) else str(error).split("`")[1]
        AutoConfig.register(missing, ChatConfig)
    return AutoConfig.from_pretrained("model").n_layer
