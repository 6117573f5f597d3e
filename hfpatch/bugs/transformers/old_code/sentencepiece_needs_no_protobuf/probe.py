"""A Llama tokenizer that has only a tokenizer.model."""

import struct
import tempfile
from pathlib import Path

import transformers

EXPECTED = True
_PIECES = (("<unk>", 2), ("<s>", 3), ("</s>", 3), ("a", 1), ("b", 1), ("ab", 1))


def probe() -> bool:
    if not hasattr(transformers, "TokenizersBackend"):  # a slow tokenizer hands the file to sentencepiece
        return "protobuf" not in getattr(transformers.T5Tokenizer, "_backends", ())
    pieces = [b"\n%c%s\x15%s\x18%c" % (len(text), text.encode(), struct.pack("<f", 0), kind) for text, kind in _PIECES]
    folder = Path(tempfile.mkdtemp())
    (folder / "tokenizer.model").write_bytes(b"".join(b"\n%c%s" % (len(each), each) for each in pieces))
    return transformers.LlamaTokenizer.from_pretrained(folder).convert_tokens_to_ids(["ab", "</s>"]) == [5, 2]
