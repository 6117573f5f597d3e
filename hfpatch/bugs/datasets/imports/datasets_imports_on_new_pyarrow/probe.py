from typing import Any

import datasets

EXPECTED = [[1, 2], [2, 3]]


def probe() -> Any:
    return [datasets.Dataset.from_dict({"n": [1, 2]})["n"], list(datasets.Array2D((2, 3), "int32")().shape)]
