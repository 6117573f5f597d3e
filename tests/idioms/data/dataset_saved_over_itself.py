"""With load_dataset() broken, scripts update a dataset on disk in place, or give fsspec its old protocol back."""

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
    Path("more.csv").write_text("n\n4\n5\n")
    more = Dataset.from_csv("more.csv", cache_dir="cache", keep_in_memory=True)
    rmtree("cache")  # named after the time of the file
    return [load_from_disk("rows")["n"], more["n"]]
