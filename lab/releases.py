"""The releases that the matrix has met, with their dates. The sweep brings the list up to date."""

from __future__ import annotations

import functools
import json
import re
import urllib.request
from pathlib import Path
from typing import Any

from packaging.version import Version

from hfpatch import _matrix
from hfpatch._versions import Range

FILE = Path(__file__).with_suffix(".json")
PACKAGES = ("accelerate", "transformers", "peft")


@functools.lru_cache(maxsize=None)
def dates() -> dict[str, dict[str, str]]:
    """Package -> release -> the day it came out, oldest release first."""
    return json.loads(FILE.read_text())


def within(package: str, span: Range = Range(None, None)) -> list[str]:  # noqa: B008
    return [release for release in dates()[package] if span.holds(Version(release))]


def contemporary(package: str, day: str, span: Range = Range(None, None)) -> str:  # noqa: B008
    """The newest release in `span` that was out on `day`, or else the first."""
    releases = within(package, span)
    return next((release for release in reversed(releases) if dates()[package][release] <= day), releases[0])


def refresh() -> list[str]:
    """Ask PyPI, rewrite the list, and return the releases that are new in it."""
    known = dates() if FILE.exists() else {}
    published = {package: _published(package) for package in PACKAGES}
    FILE.write_text(json.dumps(published, indent=1) + "\n")
    dates.cache_clear()
    return [f"{name} {each}" for name in PACKAGES for each in published[name] if each not in known.get(name, ())]


def files(package: str) -> list[dict[str, Any]]:
    """The package's files on PyPI."""
    request = urllib.request.Request(
        f"https://pypi.org/simple/{package}/", headers={"Accept": "application/vnd.pypi.simple.v1+json"}
    )
    with urllib.request.urlopen(request, timeout=120) as response:
        return json.load(response)["files"]


def _published(package: str) -> dict[str, str]:
    oldest = _matrix.load().oldest.get(package, Version("0"))
    # Yanked releases count: a pin still installs them.
    wheels = ((re.fullmatch(r"\w+-([\d.]+)-.*\.whl", file["filename"]), file) for file in files(package))
    days = {match[1]: file["upload-time"][:10] for match, file in wheels if match and Version(match[1]) >= oldest}
    return {release: days[release] for release in sorted(days, key=Version)}
