"""The folders that automatic_checkpoint_naming writes."""

from __future__ import annotations

import os
import re


def oldest_first(folder: str) -> list[str]:
    names = os.listdir(folder) if os.path.isdir(folder) else []
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name))
