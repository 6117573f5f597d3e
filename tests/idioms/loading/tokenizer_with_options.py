"""Words that are split already need a prefix space, and a script keeps the case that the file would lower."""

from pathlib import Path

import torch
from tokenizers import BertWordPieceTokenizer, ByteLevelBPETokenizer
from transformers import BertTokenizerFast, RobertaTokenizerFast

REACHES = ["batch-may-hold-other-values", "large-tokenizer-loads-from-folder", "tokenizer-follows-its-file"]
NEEDS = ["transformers >=4.34.0"]


def run():
    for name in ("bytes", "pieces"):
        Path(name).mkdir()
    letters = [*"ĠTtwobas"]
    ByteLevelBPETokenizer(
        {each: n for n, each in enumerate(["<s>", "<pad>", "</s>", "<unk>", "<mask>", *letters])}, []
    ).save("bytes/tokenizer.json")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "Two", "two", "boats"]
    BertWordPieceTokenizer({each: n for n, each in enumerate(words)}).save("pieces/tokenizer.json")
    roberta = RobertaTokenizerFast.from_pretrained("bytes", add_prefix_space=True)
    bert = BertTokenizerFast.from_pretrained("pieces", do_lower_case=False)
    batch = bert("Two boats", return_tensors="pt").to(torch.device("cpu"))
    return [roberta(["Two", "boats"], is_split_into_words=True)["input_ids"], dict(batch)]
