"""A folder of files with their captions, in a subfolder, and columns that are mapped in one order."""

import json
import tempfile
from pathlib import Path

import datasets

REACHES = ["columns-keep-their-values", "dataset-files-stay-in-folder", "features-take-later-list"]
NEEDS = ["datasets >=2.16.0"]


def run():
    Path("data/part").mkdir(parents=True)
    Path("data/part/a.png").write_bytes(b"not opened")
    Path("data/metadata.jsonl").write_text(json.dumps({"file_name": "./part/../part/a.png", "text": "a"}))
    builder = datasets.load_dataset_builder("imagefolder", data_dir="data", cache_dir=tempfile.mkdtemp())
    [split] = builder._split_generators(datasets.DownloadManager())
    names = [Path(row["image"]).name for _, row in builder._generate_examples(**split.gen_kwargs)]
    mapped = datasets.Dataset.from_dict({"ids": [[1], [2, 3]]}).map(lambda row: {"n": 1}, writer_batch_size=1)
    return [names, mapped[:], repr(datasets.Features.from_dict(mapped.features.to_dict()))]
