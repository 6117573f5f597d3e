"""Brings a library's removed modules, names and methods back. Nothing is looked up or built until it is asked for."""

from __future__ import annotations

import functools
import importlib
import sys
from contextvars import ContextVar
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, Callable, Iterator

from hfpatch import _watcher
from hfpatch.patching.changes import Change
from hfpatch.patching.context import holding
from hfpatch.patching.handle import Patch, is_planning
from hfpatch.patching.visitor import Visitor

MISSING: Any = object()
# Takes a module's name and a name that it has lost. Yields `module:name` texts to try, or one-item lists of a value.
Sources = Callable[[str, str], Iterator[Any]]

_under_way: ContextVar[tuple[tuple[str, str], ...]] = ContextVar("hfpatch_old_names", default=())


class OldNames(Change, Visitor):
    """While this is installed, each of the library's modules has a `__getattr__`."""

    def __init__(self, patch: Patch, anchor: str, sources: Sources, on_import: Callable[[ModuleType], object]) -> None:
        """`anchor` is a plain module of the library. `on_import` gets each module, and may call `add_member`."""
        super().__init__(f"{anchor}:__getattr__", None)
        self._patch, self._sources, self._on_import = patch, sources, on_import
        self.package = anchor.partition(".")[0]
        self._found: dict[tuple[str, str], Any] = {}
        self._added: list[tuple[Any, str, Any, Any]] = []  # an owner, a name, our value, and the one before
        self._modules: list[str] = []  # that we have made up
        self._hooked: dict[str, ModuleSpec | None] = {}

    def find(self, module: str, name: str) -> Any:
        """MISSING for a name that was not there when the code was written, or that has no source."""
        key = module, name
        if name.startswith("__") or key in _under_way.get() or is_planning.get():
            return MISSING
        if key not in self._found:
            with holding(_under_way, (*_under_way.get(), key)):
                value = self._search(module, name)
            if value is MISSING:
                return MISSING
            self._patch.fired()
            self._found.setdefault(key, value)
        return self._found[key]

    def _search(self, module: str, name: str) -> Any:
        removed = self._patch.removed_names(module)
        if name not in removed:
            was_a_module = self._patch.removed_names(f"{module}.{name}") and _is_gone(f"{module}.{name}")
            return importlib.import_module(f"{module}.{name}") if was_a_module else MISSING
        home = removed[name] and (removed[name] if ":" in removed[name] else f"{removed[name]}:{name}")
        for source in (*self._sources(module, name), home, f"{self.package}:{name}"):
            value = source[0] if isinstance(source, list) else _look_up(source)
            if value is not MISSING:
                return value
        return MISSING

    def add_member(self, owner: Any, name: str, value: Any) -> None:
        self._added.append((owner, name, value, vars(owner).get(name, MISSING)))
        type.__setattr__(owner, name, value) if isinstance(owner, type) else setattr(owner, name, value)

    def restore_members(self, module: ModuleType, *holders: type) -> None:
        """Each holder has the name of one of the module's classes, and the members to give back to that."""
        removed = self._patch.removed_names(module.__name__)
        for holder in holders:
            cls = vars(module).get(holder.__name__)
            for name, value in vars(holder).items() if cls else ():
                if f"{holder.__name__}.{name}" in removed and not hasattr(cls, name):
                    self.add_member(cls, name, value)

    def install(self) -> None:
        self._find_owner()
        for name, module in list(sys.modules.items()):
            if name.partition(".")[0] == self.package and module is not None:
                self.after(module)
        self.installed = self.live
        _watcher.visitors.append(self)

    def remove(self) -> None:
        _watcher.visitors.remove(self)
        while self._added:
            owner, name, value, before = self._added.pop()
            if vars(owner).get(name) is value and before is not MISSING:
                setattr(owner, name, before)
            elif vars(owner).get(name) is value:
                type.__delattr__(owner, name) if isinstance(owner, type) else delattr(owner, name)
        while self._modules:
            parent, _, name = self._modules[-1].rpartition(".")
            sys.modules.pop(self._modules.pop(), None)
            getattr(sys.modules.get(parent), "__dict__", {}).pop(name, None)

    def after(self, module: ModuleType) -> None:
        if self.package != "transformers":  # that makes lazy packages anew at any time, so their class is wrapped
            module = sys.modules.get(module.__name__, module)
        elif type(module) is not ModuleType:
            return
        if self._hooked.get(module.__name__, MISSING) is module.__spec__:  # hooks that ask each other can meet it twice
            return
        self._hooked[module.__name__] = module.__spec__
        earlier = (
            getattr(module, "__getattr__", None) if type(module) is not ModuleType else vars(module).get("__getattr__")
        )
        self.add_member(module, "__getattr__", _ModuleGetattr(self, module.__name__, earlier))
        self._on_import(module)

    def stands_in_for(self, name: str) -> bool:
        if not self._patch.removed_names(name):
            return False
        self._modules.append(name)
        return True


class _ModuleGetattr:
    def __init__(self, names: OldNames, module: str, earlier: Callable[[str], Any] | None) -> None:
        self._names, self._module, self._earlier = names, module, earlier

    def __call__(self, name: str) -> Any:
        try:
            if self._earlier is not None:
                return self._earlier(name)
            raise AttributeError(f"module {self._module!r} has no attribute {name!r}")
        except AttributeError:
            if (value := self._names.find(self._module, name)) is MISSING:
                raise
            return value

    def __reduce__(self) -> tuple[Any, ...]:
        """dill may send a module's globals along with a function. They must load without hfpatch."""
        return (functools.partial, (self._earlier,)) if self._earlier else (functools.partial, (getattr, None))


def serve_moved_names(patch: Patch, package: str, sources: Sources = lambda module, name: iter(())) -> None:
    """For a library whose classes get no members back."""
    patch.only_if(hasattr(sys.modules[package], "__path__"), f"{package} is no package")
    patch.changes.append(OldNames(patch, package, sources, lambda module: None))


def _is_gone(module: str) -> bool:
    """A submodule that merely has not been imported is no attribute of its package, with or without hfpatch."""
    from importlib.util import find_spec

    is_package = hasattr(sys.modules.get(module.rpartition(".")[0]), "__path__")
    return is_package and getattr(find_spec(module), "origin", None) == "hfpatch"


def _look_up(source: str) -> Any:
    module, _, name = source.partition(":")
    try:
        return getattr(importlib.import_module(module), name, MISSING) if module else MISSING
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise
        return MISSING


def is_installed(package: str) -> Callable[..., bool]:
    """An `is_..._available`."""

    def is_available(*args: Any, **kwargs: Any) -> bool:
        from importlib.util import find_spec

        return find_spec(package) is not None

    return is_available
