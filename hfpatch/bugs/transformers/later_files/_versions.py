"""Whether a file comes from a later transformers than the installed one. Any other loads as it always did."""

from __future__ import annotations

import re
from typing import Any, Mapping

import transformers

from hfpatch.bugs.transformers._version import RELEASE

# Saving writes the installed version into a file. This key then tells that its settings have their later meaning.
ORIGINAL_VERSION = "original_transformers_version"
INSTALLED = f"transformers {transformers.__version__}"


def series(version: object) -> tuple[int, ...]:
    """Major and minor, or nothing."""
    match = re.match(r"(\d+)\.(\d+)", str(version))
    return tuple(map(int, match.groups())) if match else ()


def written_by(entries: Mapping[str, Any]) -> str | None:
    """Takes a file's entries, or the attributes of a config."""
    return entries.get(ORIGINAL_VERSION) or entries.get("transformers_version")


def is_later(entries: Mapping[str, Any]) -> bool:
    return series(written_by(entries)) > RELEASE
