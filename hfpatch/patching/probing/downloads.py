"""A call of `cached_download` that needs no network."""

from __future__ import annotations

import hashlib
import tempfile
from pathlib import Path
from typing import Callable

KEPT = "the cached copy"


def read_from_cache(cached_download: Callable[..., str]) -> str:
    url, folder = "https://example.org/pipeline.py", tempfile.mkdtemp()
    Path(folder, f"{hashlib.sha256(url.encode()).hexdigest()}.0").write_text(KEPT)
    return Path(cached_download(url, cache_dir=folder, local_files_only=True, legacy_cache_layout=True)).read_text()
