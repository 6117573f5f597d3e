import json
from pathlib import Path

import datasets

from hfpatch.bugs._shared.probing.folders import folder
from hfpatch.bugs._shared.probing.hostile import error_of
from hfpatch.bugs.datasets._version import RELEASE

EXPECTED = {"ordinary": ["inside.png"], "hostile": False}


def paths(name: str) -> object:
    root = Path(folder())
    (root / "data").mkdir()
    for file in ("data/inside.png", "secret.png"):
        (root / file).write_bytes(b"not opened")
    (root / "data/metadata.jsonl").write_text(json.dumps({"file_name": name, "text": "a"}))
    builder = datasets.load_dataset_builder("imagefolder", data_dir=str(root / "data"), cache_dir=folder())
    [split] = builder._split_generators(datasets.DownloadManager())
    # What load_dataset() would open. That needs Pillow.
    return [Path(row["image"]).name for _, row in builder._generate_examples(**split.gen_kwargs)]


def probe() -> object:
    if RELEASE < (2, 15):  # these open only the files that they have listed, and cannot list beside a later fsspec
        return EXPECTED
    read = []
    error_of(lambda: read.append(paths("../secret.png")))
    return {"ordinary": paths("inside.png"), "hostile": read == [["secret.png"]]}
