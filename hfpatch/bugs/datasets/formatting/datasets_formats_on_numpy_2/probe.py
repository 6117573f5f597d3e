from typing import Any

from datasets import Dataset

EXPECTED = [[1, 2], [[1, 2], [3]]]


def probe() -> Any:
    rows = Dataset.from_dict({"ids": [[1, 2], [3]]}).with_format("numpy")
    return [rows[0]["ids"].tolist(), [each.tolist() for each in rows[:2]["ids"]]]
