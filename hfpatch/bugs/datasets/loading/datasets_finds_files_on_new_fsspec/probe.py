import tempfile
from pathlib import Path
from typing import Any

from datasets import data_files

EXPECTED = {"train": ["a_train.json", "train-0.json"], "test": ["test.json"]}


def probe() -> Any:
    folder = Path(tempfile.mkdtemp())
    (folder / "deep").mkdir()
    for name in ("a_train.json", "deep/train-0.json", "deep/test.json", "constraint.json"):
        (folder / name).touch()
    if hasattr(data_files, "get_data_patterns_locally"):
        find_splits, find_files = data_files.get_data_patterns_locally, data_files.DataFilesDict.from_local_or_remote
    else:
        find_splits, find_files = data_files.get_data_patterns, data_files.DataFilesDict.from_patterns
    files = find_files(find_splits(str(folder)), base_path=str(folder))
    return {str(split): sorted({Path(each).name for each in listed}) for split, listed in files.items()}
