import json
import tempfile
from pathlib import Path
from typing import Any

from datasets import Dataset

EXPECTED = [[0, 1, 2], [0, 1, 2]]


def probe() -> Any:
    """The second load comes from the cache."""
    folder = Path(tempfile.mkdtemp())
    (folder / "rows.jsonl").write_text("".join(f"{json.dumps({'n': n})}\n" for n in range(3)))
    loads = (Dataset.from_json(str(folder / "rows.jsonl"), cache_dir=str(folder / "cache")) for _ in range(2))
    return [list(each["n"]) for each in loads]
