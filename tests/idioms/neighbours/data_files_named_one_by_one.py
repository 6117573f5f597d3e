"""With the search for splits broken, scripts give each split a pattern that the new fsspec accepts."""

import os
from pathlib import Path

import fsspec
from datasets.data_files import DataFilesDict

REACHES = ["datasets-finds-files-on-new-fsspec"]
NEEDS = ["datasets-finds-files-on-new-fsspec"]


def run():
    os.makedirs("data/deep")
    for name in ("data/train.json", "data/deep/train.json", "data/test.json"):
        Path(name).write_text("{}")
    files = DataFilesDict.from_local_or_remote({"train": ["data/**/train.json"], "test": ["data/te*.json"]}, ".")
    try:
        own_search = fsspec.filesystem("file").glob("data/**.json")
    except ValueError as error:
        own_search = str(error)
    return [{split: list(map(str, listed)) for split, listed in files.items()}, own_search]
