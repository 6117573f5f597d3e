from __future__ import annotations

import numpy
from wandb.sdk.data_types._dtypes import TypeRegistry

EXPECTED = ["number", "number"]


def probe() -> list[str]:
    return [TypeRegistry.type_of(each).name for each in (numpy.float64(1), numpy.complex128(1))]
