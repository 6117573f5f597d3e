from typing import Any

import datasets

EXPECTED = {"text": ["a", "b"], "label": [None, 1]}


def probe() -> Any:
    parts = [{"text": ["a"]}, {"text": ["b"], "label": [1]}]
    return datasets.concatenate_datasets([datasets.Dataset.from_dict(each) for each in parts])[:]
