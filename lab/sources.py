"""The code that a kept result depends on."""

from __future__ import annotations

import hashlib
import re

from hfpatch._matrix import Entry
from lab.cache import CHECKOUT

_IMPORT = re.compile(r"^\s*from (hfpatch\.(?:patches|probes)[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def digest(entry: Entry, folders: tuple[str, ...] = ("patches", "probes")) -> str:
    """Of the entry's patch and probe, and what they import from those two folders."""
    modules = [f"hfpatch.{folder}.{entry.path}" for folder in folders]
    found = hashlib.sha1()
    for module in modules:
        file = CHECKOUT.joinpath(*module.split(".")).with_suffix(".py")
        if file.exists():
            text = file.read_text()
            found.update(text.encode())
            for parent, names in _IMPORT.findall(text):
                imported = [parent, *(f"{parent}.{name}" for name in re.findall(r"\w+", names))]
                modules += [each for each in imported if each not in modules]
    return found.hexdigest()
