"""With load_dataset() broken, scripts update a dataset on disk in place, or give fsspec its old protocol back."""

import os
from pathlib import Path
from shutil import rmtree

from datasets import Dataset, load_from_disk
from fsspec.implementations.local import LocalFileSystem

REACHES = ["datasets-load-from-local-cache"]
NEEDS = ["datasets-load-from-local-cache"]


def run():
    Dataset.from_dict({"n": [1, 2, 3]}).save_to_disk("rows")
    load_from_disk("rows").save_to_disk("rows")  # a datasets that knows its disk refuses this

    LocalFileSystem.protocol = "file"
    Path("more.jsonl").write_text('{"n": 4}\n{"n": 5}\n')
    os.utime("more.jsonl", (0, 0))  # the cache is named after that time
    more = Dataset.from_json("more.jsonl", cache_dir="cache", keep_in_memory=True)
    rmtree("cache")
    return [load_from_disk("rows")["n"], more["n"]]
