"""Makes an uninitialised tensor show. Fresh memory often holds zeros, or the very values that were just freed."""

from __future__ import annotations

import ctypes
from pathlib import Path

import torch

# Unlike torch.utils.deterministic, this switch of the CPU allocator is in every release and changes no algorithm.
_SWITCH = "FLAGS_caffe2_cpu_allocator_do_junk_fill"
_LIBRARIES = ("libc10.so", "libc10.dylib", "c10.dll")


def fill_fresh_memory_with_nan() -> bool:
    """For the rest of this process. Says whether this build of torch can."""
    for file in filter(Path.exists, (Path(torch.__file__).parent / "lib" / name for name in _LIBRARIES)):
        library = ctypes.CDLL(str(file))
        if hasattr(library, _SWITCH):
            ctypes.c_bool.in_dll(library, _SWITCH).value = True
            return True
    return False
