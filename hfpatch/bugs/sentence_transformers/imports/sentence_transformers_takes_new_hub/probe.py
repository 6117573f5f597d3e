import importlib

from hfpatch.patching.probing.downloads import KEPT, read_from_cache

EXPECTED = KEPT


def probe() -> str:
    return read_from_cache(importlib.import_module("sentence_transformers.util").cached_download)
