"""The user's choice of patches, from the environment and from `activate()`."""

from __future__ import annotations

import os
from typing import Iterable

from hfpatch._watcher import flag
from hfpatch.catalog.compiled import all_rows
from hfpatch.catalog.entries import KINDS
from hfpatch.catalog.gate import Settings
from hfpatch.catalog.index import BROKEN

WRITTEN_FOR = "HFPATCH_WRITTEN_FOR"


def read_settings(
    enable: str | Iterable[str] = (), disable: str | Iterable[str] = (), strict: bool = False, written_for: object = ""
) -> Settings:
    """Raises for a mistake in the arguments. One in the environment is listed in `mistakes`."""
    mistakes = []
    choices = []
    for argument, given in (("enable", enable), ("disable", disable)):
        variable = f"HFPATCH_{argument.upper()}"
        choice = dict.fromkeys(split_names(given), f"activate({argument}=...)")
        for name, source in choice.items():
            if name not in _known_names():
                raise ValueError(f"{source}: {unknown_name(name, _known_names())}")
        for name in split_names(os.environ.get(variable, "")):
            choice[name] = variable
            if name not in _known_names():
                mistakes.append(f"{variable}: {unknown_name(name, _known_names())}")
        choices.append(choice)
    releases = _written_for(written_for, "activate(written_for=...)")
    try:
        releases = releases or _written_for(os.environ.get(WRITTEN_FOR), WRITTEN_FOR)
    except ValueError as error:
        mistakes.append(str(error))
    off = "" if flag("HFPATCH", True) else "HFPATCH=0"
    return Settings(choices[0], choices[1], strict or flag("HFPATCH_STRICT", False), off, tuple(mistakes), releases)


def _written_for(given: object, source: str) -> dict[str, str]:
    if not given:
        return {}
    from hfpatch.catalog import written_for

    try:  # a date, or a list of pins, is as good as its text
        return written_for.parse(" ".join(map(str, given)) if isinstance(given, (list, tuple)) else str(given))
    except ValueError as error:
        raise ValueError(f"{source}: {error}") from None


def _known_names() -> list[str]:
    return [*KINDS, *(row.entry.id for row in all_rows()), *BROKEN]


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
