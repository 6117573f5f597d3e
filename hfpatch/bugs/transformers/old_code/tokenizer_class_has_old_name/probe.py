"""The class that AutoTokenizer finds for the name in the first LLaMA checkpoints."""

from transformers.models.auto import tokenization_auto

EXPECTED = True


def probe() -> bool:
    find = tokenization_auto.tokenizer_class_from_name
    return find("LLaMATokenizer") is find("LlamaTokenizer")
