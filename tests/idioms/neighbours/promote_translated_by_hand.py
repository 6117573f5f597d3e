"""Scripts wrap pyarrow.concat_tables, to give the dropped option its new name."""

import datasets
import pyarrow

REACHES = ["datasets-concatenates-on-new-pyarrow"]
NEEDS = ["datasets-concatenates-on-new-pyarrow"]


def run():
    original = pyarrow.concat_tables

    def concat_tables(tables, promote=False):
        return original(tables, promote_options="default" if promote else "none")

    pyarrow.concat_tables = concat_tables
    parts = [datasets.Dataset.from_dict(each) for each in ({"text": ["a", "b"]}, {"label": [0, 1]})]
    return datasets.concatenate_datasets(parts)[:]
