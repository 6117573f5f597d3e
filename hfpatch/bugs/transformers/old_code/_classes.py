"""Tells the user's classes and methods from the libraries' own."""

from __future__ import annotations

import inspect
from typing import Any, Callable, Iterator

from hfpatch.patching.changes import Change
from hfpatch.patching.handle import Patch


def is_foreign(definition: Any) -> bool:
    """Remote code, under `transformers_modules`, is foreign too."""
    return not f"{getattr(definition, '__module__', '')}.".startswith(("transformers.", "peft.", "torch."))


def takes(function: Callable[..., Any], keyword: str) -> bool:
    """A wrapper that takes anything counts, since it may be there to drop this very keyword."""
    parameters = inspect.signature(function, follow_wrapped=False).parameters
    return keyword in parameters or any(each.kind is each.VAR_KEYWORD for each in parameters.values())


def on_each_subclass(patch: Patch, base: type, react: Callable[[type], object]) -> None:
    """Those that exist, and each new one."""
    patch.changes.append(_SubclassHook(base, react))


class _SubclassHook(Change):
    def __init__(self, base: Any, react: Callable[[type], object]) -> None:
        def __init_subclass__(cls: Any, /, **options: Any) -> None:
            super(base, cls).__init_subclass__(**options)
            react(cls)

        super().__init__(f"{base.__module__}:{base.__name__}.__init_subclass__", classmethod(__init_subclass__))
        self._react = react

    def install(self) -> None:
        super().install()
        for each in _subclasses(self.owner):
            self._react(each)


def _subclasses(cls: type) -> Iterator[type]:
    children: list[type] = type.__subclasses__(cls)
    for subclass in children:
        yield subclass
        yield from _subclasses(subclass)
