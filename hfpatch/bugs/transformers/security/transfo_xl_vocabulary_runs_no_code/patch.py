"""The vocabulary of Transformer-XL is read with pickle.load() and torch.load()."""

import functools

from hfpatch.bugs._shared.safe_loading.guarded_loads import Guard
from hfpatch.bugs.transformers.security._pickle_module import PickleWith
from hfpatch.bugs.transformers.security._transfo_xl import Vocabulary
from hfpatch.patching.handle import Patch

_MODULE = "transformers.models.transfo_xl.tokenization_transfo_xl"


def apply(patch: Patch) -> None:
    guard, policy = Guard(patch), Vocabulary()
    load = functools.partial(guard.load, policy=policy)
    patch.replace(f"{_MODULE}:pickle", PickleWith(load))
    patch.wrap(f"{_MODULE}:TransfoXLTokenizer.__init__")(functools.partial(guard.run, policy=policy))
