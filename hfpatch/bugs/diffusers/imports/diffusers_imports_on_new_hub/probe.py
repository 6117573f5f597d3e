import importlib

from hfpatch.patching.probing.downloads import KEPT, read_from_cache

EXPECTED = KEPT


def probe() -> str:
    return read_from_cache(importlib.import_module("diffusers.utils.dynamic_modules_utils").cached_download)
