from __future__ import annotations

import pyarrow
from datasets import Features

EXPECTED = ["list<item: int64>", "list<item: struct<x: int64>>", "fixed_size_list<item: int64>[2]"]


def probe() -> object:
    number = {"_type": "Value", "dtype": "int64"}
    lists: list[dict[str, object]] = [
        {"feature": {**number}},
        {"feature": {"x": {**number}}},
        {"feature": {**number}, "length": 2},
    ]
    features = Features.from_dict({str(n): {"_type": "List", **each} for n, each in enumerate(lists)})
    return [str(each.type) for each in pyarrow.schema(features.type)]
