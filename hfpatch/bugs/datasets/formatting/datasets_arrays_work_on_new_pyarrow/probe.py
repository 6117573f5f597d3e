from typing import Any

import datasets

EXPECTED = [[1, 2], [3, 4]]


def probe() -> Any:
    features = datasets.Features({"grid": datasets.Array2D((2, 2), "int32")})
    return datasets.Dataset.from_dict({"grid": [EXPECTED]}, features)[0]["grid"]
