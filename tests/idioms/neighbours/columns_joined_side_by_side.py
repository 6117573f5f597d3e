"""Joining datasets by their columns never needed the option that pyarrow has dropped."""

import datasets

REACHES = ["datasets-concatenates-on-new-pyarrow"]
NEEDS = ["datasets-concatenates-on-new-pyarrow"]


def run():
    parts = [datasets.Dataset.from_dict(each) for each in ({"text": ["a", "b"]}, {"label": [0, 1]})]
    return datasets.concatenate_datasets(parts, axis=1)[:]
