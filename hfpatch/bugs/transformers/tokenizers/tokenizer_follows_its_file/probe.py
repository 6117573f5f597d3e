"""A tokenizer.json that keeps up to three digits together, under GPT-2's class."""

import json
from pathlib import Path

from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import AutoTokenizer

from hfpatch.bugs._shared.probing.folders import folder

EXPECTED = {"same ids": True, "text": "12345 red boats"}


def probe() -> object:
    raw, text, saved = Tokenizer(models.BPE()), "12345 red boats", Path(folder())
    digits = pre_tokenizers.Split(Regex(r"\d{1,3}"), "isolated")
    raw.pre_tokenizer = pre_tokenizers.Sequence([digits, pre_tokenizers.ByteLevel(add_prefix_space=False)])
    raw.decoder = decoders.ByteLevel()
    raw.train_from_iterator([text], trainers.BpeTrainer(special_tokens=["<|endoftext|>"], show_progress=False))
    entries = json.loads(raw.to_str())
    entries["model"]["vocab"]["12345"] = raw.get_vocab_size()  # which the file's own steps never lead to
    merges = entries["model"]["merges"]
    merges.append("123 45" if isinstance(merges[0], str) else ["123", "45"])
    (saved / "tokenizer.json").write_text(json.dumps(entries))
    (saved / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": "GPT2Tokenizer"}))
    (saved / "config.json").write_text(json.dumps({"model_type": "gpt2"}))
    tokenizer = AutoTokenizer.from_pretrained(str(saved))
    ids = tokenizer.encode(text)
    return {"same ids": ids == raw.encode(text).ids, "text": tokenizer.decode(ids)}
