"""dtype_byte_size() takes the last digits of a name for the bits, which is wrong for float8_e5m2 and for uint4."""

from __future__ import annotations

import functools
import re
from typing import Any

import torch

from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.utils.modeling:dtype_byte_size")
    def dtype_byte_size(call: Call) -> Any:
        if not _is_misread(call.dtype):
            return call.proceed()
        patch.fired() if str(call.dtype)[-1].isdigit() else patch.acted()  # the others have raised
        return call.dtype.itemsize


@functools.lru_cache(maxsize=None)
def _is_misread(dtype: Any) -> bool:
    if dtype is torch.bool or not hasattr(dtype, "itemsize"):  # accelerate's own dtypes have none
        return False
    bits = re.search(r"\d+$", str(dtype))
    return bits is None or int(bits[0]) < 8
