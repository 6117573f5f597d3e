"""Lets torch's restricted loader read numpy's random state, and nothing more."""

from __future__ import annotations

import codecs
import os
import threading
from contextlib import contextmanager
from typing import Any, Iterator, Sequence

import numpy
import torch


def _numpy_state_globals() -> list[Any]:
    """An array of uint32. Arrays of objects stay refused, since the type of each dtype is checked."""
    rebuild = numpy.zeros(0).__reduce__()[0]
    needed = [rebuild, numpy.ndarray, numpy.dtype, type(numpy.dtype(numpy.uint32))]
    if not hasattr(torch.serialization, "get_unsafe_globals_in_checkpoint"):  # before 2.6: no other names, no bytes
        return [*needed, codecs.encode]
    # A checkpoint from numpy 1 knows the function by another name than one from numpy 2.
    return [*needed, *((rebuild, f"numpy.{core}.multiarray._reconstruct") for core in ("core", "_core"))]


class _AllowList:
    """torch keeps one list for the process. What we add leaves it when the last of our loads has ended."""

    lock = threading.Lock()
    loads = 0
    added: Sequence[Any] = ()


@contextmanager
def numpy_state_allowed() -> Iterator[bool]:
    """Yields whether the load would have been refused. Entries that the user has made stay."""
    serialization = torch.serialization
    if not hasattr(serialization, "add_safe_globals"):
        yield False
        return
    with _AllowList.lock:
        if not _AllowList.loads:
            _AllowList.added = [each for each in _numpy_state_globals() if each not in serialization.get_safe_globals()]
            serialization.add_safe_globals(_AllowList.added)
        _AllowList.loads += 1
    try:
        yield any(isinstance(each, type) for each in _AllowList.added) and not _user_lifted_restriction()
    finally:
        with _AllowList.lock:
            _AllowList.loads -= 1
            if not _AllowList.loads and hasattr(serialization, "safe_globals"):  # in one step, for other threads
                serialization.safe_globals(_AllowList.added).__exit__(None, None, None)
            elif not _AllowList.loads:
                kept = [each for each in serialization.get_safe_globals() if each not in _AllowList.added]
                serialization.clear_safe_globals()
                serialization.add_safe_globals(kept)


def _user_lifted_restriction() -> bool:
    by_variable = os.environ.get("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "").lower() in ("1", "y", "yes", "true")
    return by_variable or torch.load is not torch.serialization.load
