"""A script tries a tokenizer.model as sentencepiece's, and takes the ImportError to mean that it is tiktoken's."""

from pathlib import Path

from transformers.convert_slow_tokenizer import SentencePieceExtractor

REACHES = ["sentencepiece-needs-no-protobuf"]
NEEDS = ["sentencepiece-needs-no-protobuf"]


def run():
    Path("tokenizer.model").write_text("YQ== 0\nYg== 1\n")
    try:
        return SentencePieceExtractor("tokenizer.model")
    except ImportError as error:
        return str(error)
