"""The code that a kept result depends on."""

from __future__ import annotations

import hashlib
import re

from hfpatch.catalog.entries import Entry
from lab.cache import CHECKOUT

_IMPORT = re.compile(r"^\s*from (hfpatch\.(?:bugs|patching)[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def digest(entry: Entry, parts: tuple[str, ...] = ("patch", "probe")) -> str:
    """Of the entry's patch and probe, and what they import from the bugs' helpers and the mechanism."""
    modules = [f"{entry.package}.{part}" for part in parts]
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
