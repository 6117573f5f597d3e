"""Lets torch's restricted loader read numpy's random state, and nothing more."""

from __future__ import annotations

import codecs
from contextlib import contextmanager
from typing import Any, Iterator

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


@contextmanager
def numpy_state_allowed() -> Iterator[bool]:
    """Yields whether the list had to grow. torch's own context would also remove what the user had listed."""
    serialization = torch.serialization
    if not hasattr(serialization, "add_safe_globals"):
        yield False
        return
    added = [each for each in _numpy_state_globals() if each not in serialization.get_safe_globals()]
    serialization.add_safe_globals(added)
    try:
        yield any(isinstance(each, type) for each in added)
    finally:
        kept = [each for each in serialization.get_safe_globals() if each not in added]
        serialization.clear_safe_globals()
        serialization.add_safe_globals(kept)
