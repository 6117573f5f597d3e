"""Keeps the names that a model's files give inside the model's folder."""

from __future__ import annotations

import json
import os
import reprlib
from pathlib import Path
from typing import Any, Mapping, Union

from hfpatch.patching.handle import Patch

Place = Union[str, "os.PathLike[str]"]

_shown = reprlib.Repr()
_shown.maxstring = 200


def is_inside(folder: Place, name: str) -> bool:
    """By the name alone: in the Hub's cache, every file is a symbolic link that leads out of its folder."""
    base = Path(os.path.abspath(folder))
    return ".." not in Path(name).parts and base in (base / name, *(base / name).parents)


def is_special(path: Place) -> bool:
    """A pipe or a device, from which a reader may never return."""
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


class Fence:
    def __init__(self, patch: Patch) -> None:
        self._patch, self._id = patch, patch.id

    def check(self, source: Place, key: str, name: str, folder: Place) -> None:
        """`source` is the file that gives the name, under `key`."""
        if not is_inside(folder, name):
            raise self.refusal(source, key, name, f"is outside {folder}")
        if is_special(os.path.join(folder, name)):
            raise self.refusal(source, key, name, "is not a regular file")

    def check_index(self, index: Place) -> None:
        if is_special(index):
            raise self.refusal(os.path.dirname(index), "an index", os.path.basename(index), "is not a regular file")
        entries = read_entries(index, "utf-8") or read_entries(index)  # releases differ in the encoding
        shards = entries.get("weight_map", entries)
        if isinstance(shards, dict):
            for name, weight in {name: weight for weight, name in shards.items() if isinstance(name, str)}.items():
                self.check(index, f"weight_map[{_shown.repr(weight)}]", name, os.path.dirname(index) or os.curdir)

    def refusal(self, source: Place, key: str, name: str, problem: str) -> ValueError:
        self._patch.fired()
        return ValueError(
            f"hfpatch: {source} has {key} = {_shown.repr(name)}, which {problem}."
            f" If you trust it, set HFPATCH_DISABLE={self._id}"
        )


def read_entries(file: Place | None, encoding: str | None = None) -> Mapping[str, Any]:
    """Empty for a file that the library cannot read either, and will report in its own words."""
    if file is None or not os.path.isfile(file):
        return {}
    try:
        entries = json.loads(Path(file).read_text(encoding))
    except (OSError, ValueError):
        return {}
    return entries if isinstance(entries, dict) else {}
