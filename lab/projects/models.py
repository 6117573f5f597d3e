"""Writes the tiny models and the data that the jobs read, in the forms of 2023. It runs inside a stack."""

from __future__ import annotations

import json
import sys
from pathlib import Path

WORDS = [
    "the",
    "a",
    "cat",
    "dog",
    "bird",
    "sees",
    "likes",
    "follows",
    "and",
    "small",
    "large",
    "red",
    "green",
    "runs",
    "sleeps",
]
TEXTS = [" ".join(WORDS[(row * 7 + at * (row % 4 + 1)) % len(WORDS)] for at in range(12)) for row in range(16)]


def write(folder: Path) -> None:
    import sentencepiece
    import torch
    import transformers as tf

    torch.manual_seed(0)
    sizes = {"vocab_size": 64, "hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    models = {
        "llama": tf.LlamaForCausalLM(tf.LlamaConfig(**sizes, intermediate_size=32)),
        "bert": tf.BertModel(tf.BertConfig(**sizes, intermediate_size=32)),
        "gpt2": tf.GPT2LMHeadModel(tf.GPT2Config(**sizes)),
    }
    for name, model in models.items():
        for as_safetensors in (True, False):
            model.save_pretrained(folder / name, safe_serialization=as_safetensors)
    # With no tokenizer.json, as the first Llama came.
    with open(folder / "llama" / "tokenizer.model", "wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(TEXTS), model_writer=file, vocab_size=48, model_type="bpe", minloglevel=2
        )
    special = {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>", "pad_token": "<unk>"}
    (folder / "llama" / "tokenizer_config.json").write_text(
        json.dumps({"tokenizer_class": "LlamaTokenizer", **special})
    )

    for name in ("bert", "gpt2"):
        (folder / name / "vocab.txt").write_text("\n".join(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]))
        (folder / name / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": "BertTokenizer"}))
    (folder / "data.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in TEXTS))


if __name__ == "__main__":
    write(Path(sys.argv[1]))
