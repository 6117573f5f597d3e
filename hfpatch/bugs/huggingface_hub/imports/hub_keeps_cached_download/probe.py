from hfpatch.patching.probing.downloads import KEPT, read_from_cache

EXPECTED = KEPT


def probe() -> str:
    from huggingface_hub import cached_download

    return read_from_cache(cached_download)
