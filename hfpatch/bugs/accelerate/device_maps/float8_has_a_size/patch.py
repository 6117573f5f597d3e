"""dtype_byte_size() takes the last digits of a name for the bits, which is wrong for float8_e5m2 and for uint4."""

from __future__ import annotations

import functools
import re
from contextvars import ContextVar
from typing import Any

import torch
from accelerate.utils import modeling

from hfpatch.patching.context import holding
from hfpatch.patching.handle import Call, Patch

_is_sharding: ContextVar[bool] = ContextVar("is_sharding", default=False)


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.utils.modeling:dtype_byte_size")
    def dtype_byte_size(call: Call) -> Any:
        has_an_answer = _is_misread(call.dtype) and str(call.dtype)[-1].isdigit()  # for the others it raises
        if not _is_misread(call.dtype) or (has_an_answer and _is_sharding.get()):
            return call.proceed()
        patch.fired() if has_an_answer else patch.acted()
        return call.dtype.itemsize

    def shard_checkpoint(call: Call) -> Any:
        """A checkpoint that was written keeps the names of its files."""
        with holding(_is_sharding, True):
            return call.proceed()

    if hasattr(modeling, "shard_checkpoint"):
        patch.wrap("accelerate.utils.modeling:shard_checkpoint")(shard_checkpoint)


@functools.lru_cache(maxsize=None)
def _is_misread(dtype: Any) -> bool:
    if dtype is torch.bool or not hasattr(dtype, "itemsize"):  # accelerate's own dtypes have none
        return False
    bits = re.search(r"\d+$", str(dtype))
    return bits is None or int(bits[0]) < 8
