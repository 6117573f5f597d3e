"""The tokenizer and the corpus of Transformer-XL are read with pickle.load() and torch.load()."""

from __future__ import annotations

import functools
import pickle
from types import SimpleNamespace

from hfpatch.patching.handle import Patch
from hfpatch.patching.helpers.guarded_loads import Guard
from hfpatch.patching.helpers.restricted_pickle import Policy

_MODULE = "transformers.models.transfo_xl.tokenization_transfo_xl"
_PARTS = {
    _MODULE: ("TransfoXLTokenizer", "TransfoXLCorpus"),
    "sacremoses.normalize": ("MosesPunctNormalizer",),
    "sacremoses.tokenize": ("MosesTokenizer", "MosesDetokenizer"),
    "tokenizers": ("AddedToken",),
    "transformers.tokenization_utils": ("Trie",),
    "transformers.tokenization_utils_base": ("AddedToken",),
}


class _Vocabulary(Policy):
    """save_vocabulary() pickles all attributes of the tokenizer."""

    def may_build(self, cls: type) -> bool:
        return cls.__name__ in _PARTS.get(cls.__module__, ())


def apply(patch: Patch) -> None:
    guard, policy = Guard(patch, "transfo-xl-vocabulary-runs-no-code"), _Vocabulary()
    load = functools.partial(guard.load, policy=policy)
    patch.replace(f"{_MODULE}:pickle", SimpleNamespace(load=load, dump=pickle.dump))
    for function in ("TransfoXLTokenizer.__init__", "TransfoXLCorpus.from_pretrained", "get_lm_corpus"):
        patch.wrap(f"{_MODULE}:{function}")(functools.partial(guard.run, policy=policy))
