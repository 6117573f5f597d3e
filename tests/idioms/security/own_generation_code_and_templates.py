"""A model has several chat templates, a choice of attention in its config, and generation code that is trusted."""

import tempfile
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, ProcessorMixin, dynamic_module_utils

from tests.idioms.security._files import edit, fast_tokenizer
from tests.idioms.toys import gpt2

REACHES = [
    "custom-generate-asks-first",
    "config-names-no-kernel",
    "config-grants-no-trust",
    "chat-templates-stay-in-folder",
    "processor-templates-stay-in-folder",
]
NEEDS = ["transformers >=4.54.0"]


class Processor(ProcessorMixin):
    attributes = ("tokenizer",)
    tokenizer_class = "PreTrainedTokenizerFast"

    def __init__(self, tokenizer, chat_template=None):
        super().__init__(tokenizer, chat_template=chat_template)


def run():
    templates = {"default": "a", "tool_use.v2": "b"}
    tokenizer = fast_tokenizer("given", chat_template=[{"name": k, "template": v} for k, v in templates.items()])
    tokenizer.save_pretrained("tokenizer")
    Processor(tokenizer, templates).save_pretrained("processor")

    gpt2().save_pretrained("model")
    edit("model/config.json", attn_implementation="eager")
    plain = AutoModelForCausalLM.from_pretrained("model")
    Path("model/custom_generate").mkdir()
    Path("model/custom_generate/generate.py").write_text("def generate(*args, **kwargs):\n    return 'its own'\n")
    with tempfile.TemporaryDirectory() as dynamic_module_utils.HF_MODULES_CACHE:
        trusted = AutoModelForCausalLM.from_pretrained("model", trust_remote_code=True).generate()
        named = plain.generate(torch.ones(1, 1).long(), custom_generate="model")
    return plain.config._attn_implementation, trusted, named
