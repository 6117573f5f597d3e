"""LegacyIndex reads its passages and their ids with pickle.load()."""

from __future__ import annotations

import pickle
from typing import IO, Any

from hfpatch.bugs.transformers.security._pickle_module import PickleWith
from hfpatch.patching.handle import Patch

_CONTAINERS = {"collections": ("OrderedDict", "defaultdict"), "builtins": ("dict", "list", "set", "str", "tuple")}


def apply(patch: Patch) -> None:
    def load(file: IO[bytes]) -> Any:
        class Unpickler(pickle.Unpickler):  # the one in C, for 21 million passages
            def find_class(self, module: str, name: str) -> Any:
                if name in _CONTAINERS.get(module, ()):
                    return super().find_class(module, name)
                patch.fired()
                raise pickle.UnpicklingError(
                    f"hfpatch: {file.name} holds {module}.{name}, so loading it could run code."
                    " If you trust the file, set HFPATCH_DISABLE=rag-index-runs-no-code"
                )

        return Unpickler(file).load()

    patch.replace("transformers.models.rag.retrieval_rag:pickle", PickleWith(load))
