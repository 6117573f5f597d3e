"""What one module of transformers gets in place of `pickle`."""

from __future__ import annotations

import importlib
import pickle
from typing import IO, Any, Callable


class PickleWith:
    def __init__(self, load: Callable[[IO[bytes]], Any]) -> None:
        self.load, self.dump = load, pickle.dump

    def __reduce__(self) -> tuple[Any, ...]:
        """cloudpickle and dill send some functions with their globals, which must load without hfpatch."""
        return importlib.import_module, ("pickle",)
