import tempfile
from typing import Any

import datasets

EXPECTED = [[[1, 2], [3, 4]], [2, 2]]


def probe() -> Any:
    folder = tempfile.mkdtemp()
    features = datasets.Features({"grid": datasets.Array2D((2, 2), "int32")})
    datasets.Dataset.from_dict({"grid": [[[1, 2], [3, 4]]]}, features).save_to_disk(folder)
    loaded = datasets.load_from_disk(folder, keep_in_memory=True)
    return [loaded[0]["grid"], list(loaded.data.schema.field("grid").type.shape)]
