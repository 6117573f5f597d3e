"""Published wheels, to be read and never installed."""

from __future__ import annotations

import functools
import urllib.request
import zipfile

from lab.cache import ROOT
from lab.environments import releases


@functools.lru_cache(maxsize=None)
def urls(package: str) -> dict[str, str]:
    """By release."""
    files = [file for file in releases.files(package) if file["filename"].endswith(".whl")]
    return {file["filename"].split("-")[1]: file["url"] for file in files}


def opened(package: str, release: str) -> zipfile.ZipFile:
    file = ROOT / "wheels" / f"{package}-{release}.zip"
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        urllib.request.urlretrieve(urls(package)[release], file.with_suffix(".part"))
        file.with_suffix(".part").replace(file)
    return zipfile.ZipFile(file)
