"""Code for transformers 4 and 5 gives a tokenizer its file by position, or under both names, and loads it again."""

import pickle
from pathlib import Path

from transformers import AutoTokenizer, BertTokenizer

REACHES = ["tokenizer-takes-vocab-file"]
NEEDS = ["transformers >=5.0.0"]


def run():
    Path("vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\na\n")
    made = [BertTokenizer("vocab.txt"), BertTokenizer(vocab="vocab.txt", vocab_file="elsewhere.txt"), BertTokenizer()]
    made[0].add_special_tokens({"extra_special_tokens": ["<e>"]}, False)
    made[0].save_pretrained("saved")
    made += [AutoTokenizer.from_pretrained("saved"), pickle.loads(pickle.dumps(made[0]))]
    return [each.encode("a <e>") for each in made]
