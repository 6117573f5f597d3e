"""The user's choice of patches, from the environment and from `activate()`."""

from __future__ import annotations

import os
from typing import Iterable

from hfpatch.catalog.entries import KINDS
from hfpatch.catalog.gate import Settings
from hfpatch.catalog.matrix import Matrix
from hfpatch.runtime.watcher import flag


def read_settings(
    matrix: Matrix, enable: str | Iterable[str] = (), disable: str | Iterable[str] = (), strict: bool = False
) -> Settings:
    """Raises for a mistake in the arguments. One in the environment is listed in `mistakes`."""
    known = [*KINDS, *(entry.id for entry in (*matrix.patches, *matrix.advisories)), *matrix.broken]
    mistakes = []
    choices = []
    for argument, given in (("enable", enable), ("disable", disable)):
        variable = f"HFPATCH_{argument.upper()}"
        choice = dict.fromkeys(split_names(given), f"activate({argument}=...)")
        for name, source in choice.items():
            if name not in known:
                raise ValueError(f"{source}: {unknown_name(name, known)}")
        for name in split_names(os.environ.get(variable, "")):
            choice[name] = variable
            if name not in known:
                mistakes.append(f"{variable}: {unknown_name(name, known)}")
        choices.append(choice)
    off = "" if flag("HFPATCH", True) else "HFPATCH=0"
    return Settings(choices[0], choices[1], strict or flag("HFPATCH_STRICT", False), off, tuple(mistakes))


def split_names(given: str | Iterable[str] | None) -> list[str]:
    texts = [given] if isinstance(given, str) else list(given or ())
    for text in texts:
        if not isinstance(text, str):
            raise TypeError(f"a patch id or kind is a string, not {text!r}")
    return " ".join(texts).lower().replace("_", "-").replace(",", " ").split()


def unknown_name(name: str, known: list[str]) -> str:
    import difflib

    nearest = difflib.get_close_matches(name, known, n=1, cutoff=0)
    return f"there is no patch {name!r}; the nearest is {nearest[0]!r}"
