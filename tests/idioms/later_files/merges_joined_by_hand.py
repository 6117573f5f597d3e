"""A script has joined the merges in the file. ignore_merges is on, and changes nothing in this vocabulary."""

from transformers import AutoTokenizer

from tests.idioms.later_files._files import saved_tokenizer

REACHES = ["tokenizer-reads-later-json", "lossy-tokenizer-is-refused"]


def run():
    saved_tokenizer({"merges": [" ".join(pair) for pair in [["a", "b"]]], "ignore_merges": True})
    tokenizer = AutoTokenizer.from_pretrained("model")
    tokenizer.save_pretrained("again")
    return dict(tokenizer("aab"))
