import hashlib
import tempfile
from pathlib import Path

EXPECTED = "the cached copy"


def probe() -> str:
    from huggingface_hub import cached_download

    url, folder = "https://example.org/pipeline.py", tempfile.mkdtemp()
    Path(folder, f"{hashlib.sha256(url.encode()).hexdigest()}.0").write_text(EXPECTED)
    return Path(cached_download(url, cache_dir=folder, local_files_only=True, legacy_cache_layout=True)).read_text()
