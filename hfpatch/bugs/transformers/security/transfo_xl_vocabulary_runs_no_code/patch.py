"""The vocabulary of Transformer-XL is read with pickle.load() and torch.load()."""

from __future__ import annotations

import functools

from hfpatch.bugs.transformers.security._pickle_module import PickleWith
from hfpatch.patching.handle import Patch
from hfpatch.patching.helpers.guarded_loads import Guard
from hfpatch.patching.helpers.restricted_pickle import Policy

_MODULE = "transformers.models.transfo_xl.tokenization_transfo_xl"
_PARTS = {
    _MODULE: ("TransfoXLTokenizer",),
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
    patch.replace(f"{_MODULE}:pickle", PickleWith(load))
    patch.wrap(f"{_MODULE}:TransfoXLTokenizer.__init__")(functools.partial(guard.run, policy=policy))
