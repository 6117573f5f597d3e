"""What the files of Transformer-XL's vocabulary and corpus may hold."""

from hfpatch.bugs._shared.safe_loading.restricted_pickle import Policy

_PARTS = {
    "tokenization_transfo_xl": ("TransfoXLTokenizer", "TransfoXLCorpus"),
    "normalize": ("MosesPunctNormalizer",),
    "tokenize": ("MosesTokenizer", "MosesDetokenizer"),
    "tokenizers": ("AddedToken",),
    "tokenization_utils": ("Trie",),
    "tokenization_utils_base": ("AddedToken",),
}
_PACKAGES = ("transformers", "tokenizers", "sacremoses")


class Vocabulary(Policy):
    """save_vocabulary() pickles all attributes of the tokenizer."""

    def may_build(self, cls: type) -> bool:
        path = cls.__module__.split(".")
        return path[0] in _PACKAGES and cls.__name__ in _PARTS.get(path[-1], ())
