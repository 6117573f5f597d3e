from __future__ import annotations

import pickle

import torch

from hfpatch.bugs.transformers.security._probing import defined, model_folder
from hfpatch.patching.probing.hostile import Marker

EXPECTED = {"vocab.pkl ran code": False, "the corpus ran code": False}
_MODULE = "transfo_xl.tokenization_transfo_xl"


def probe() -> dict[str, bool]:
    folder, in_vocabulary, in_corpus = model_folder(), Marker(), Marker()
    (folder / "vocab.pkl").write_bytes(pickle.dumps(in_vocabulary))
    (folder / "cache.pt").touch()
    torch.save(in_corpus, folder / "cache.pkl")
    old, moved = (defined(f"{place}.{_MODULE}", "TransfoXLTokenizer") for place in ("models", "models.deprecated"))
    cls, get_lm_corpus = old or moved, defined(f"models.{_MODULE}", "get_lm_corpus")
    return {
        "vocab.pkl ran code": bool(cls) and in_vocabulary.is_left_by(lambda: cls.from_pretrained(str(folder))),
        "the corpus ran code": bool(old) and in_corpus.is_left_by(lambda: get_lm_corpus(str(folder), "ptb")),
    }
