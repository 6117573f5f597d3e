"""Asks for the size of each float8 type, and of the smaller ones that this torch has."""

import torch
from accelerate.utils import modeling

EXPECTED = {"sizes": [1]}
_NAMES = ("float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz", "float8_e5m2fnuz", "float8_e8m0fnu", "uint4", "quint4x2")


def probe() -> object:
    dtypes = [getattr(torch, name) for name in _NAMES if hasattr(torch, name)]
    return {"sizes": sorted({modeling.dtype_byte_size(dtype) for dtype in dtypes}) if len(dtypes) > 1 else [1]}
