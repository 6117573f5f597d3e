"""The handle that a patch's `apply()` gets. It only records changes: the registry installs them."""

from __future__ import annotations

import inspect
from typing import Any, Callable, Sequence

from hfpatch.catalog.entries import Entry
from hfpatch.patching.changes import AddedModule, Change, Layer, Original, Replacement
from hfpatch.runtime import notices

__all__ = ["NotNeeded", "Original", "Patch"]


class NotNeeded(Exception):
    """The library is in range, but is not built as the affected releases are."""


class Patch:
    def __init__(self, entry: Entry, count: Callable[[Entry], None]) -> None:
        self._entry = entry
        self._count = count
        self.changes: list[Change] = []
        self.checked_structure = False

    def wrap(self, target: str, adds: Sequence[inspect.Parameter] = ()) -> Callable[[Original], Original]:
        """Send calls of `module:function` or `module:Class.method` to `function(original, ...)`.

        Name the module and the class that define it. `adds` are parameters that the fix itself brings.
        """

        def record(function: Original) -> Original:
            self.changes.append(Layer(target, function, adds))
            return function

        return record

    def add(self, target: str, value: Any) -> None:
        """Define a name that the release lacks."""
        self.changes.append(Change(target, value))

    def add_module(self, name: str, names: dict[str, Any]) -> None:
        """Make a module importable that the release lacks."""
        self.changes.append(AddedModule(name, names))

    def replace(self, target: str, value: Any) -> None:
        """Give a constant or a table another value. Name the module that reads it."""
        self.changes.append(Replacement(target, value))

    def only_if(self, condition: bool, otherwise: str) -> None:
        """Give up unless the library still looks affected. A range with no upper end must call this."""
        self.checked_structure = True
        if not condition:
            raise NotNeeded(otherwise)

    def fired(self) -> None:
        """Count one outcome that the patch has changed."""
        self._count(self._entry)

    def met(self) -> None:
        """For `detect()`: this run has met the bug, and the patch is off."""
        entry = self._entry
        notices.notify(f"this run meets a known bug. {entry.readme.summary} To cure it, set HFPATCH_ENABLE={entry.id}")

    def warn_once(self, message: str) -> None:
        notices.warn_once(f"{self._entry.id}: {message}")
