"""Puts changes onto live objects and takes them off again. Imports nothing while it does."""

from __future__ import annotations

import functools
import math
import operator
import sys
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec
from types import FunctionType, ModuleType
from typing import Any, Iterable, Optional, Sequence, Tuple

from hfpatch.patching.aliases import rebind
from hfpatch.patching.parameters import library_parameters
from hfpatch.patching.sites import Layer, Site, site_at

# A function, its successor, and how many modules at most have copied it.
Swap = Optional[Tuple[Any, Any, float]]

_ABSENT: Any = object()


class Change:
    """A name that a patch adds to a module or class. The target reads `package.module:Class.name`."""

    def __init__(self, target: str, value: Any) -> None:
        self.target = target
        self.module, _, self._path = target.partition(":")
        *self._classes, self.name = self._path.split(".")
        self.owner: Any = None
        self.installed = value
        self.superseded = False  # its module has run again since, and holds new objects

    @property
    def live(self) -> Any:
        return vars(self.owner).get(self.name, _ABSENT)

    def install(self) -> Swap:
        self._find_owner()
        if self.live is not _ABSENT:
            raise LookupError(f"{self.target} exists already")
        setattr(self.owner, self.name, self.installed)
        return None

    def remove(self) -> Swap:
        if self.live is self.installed:
            delattr(self.owner, self.name)
        return None

    def existing(self) -> Any:
        self._find_existing()
        return self.live

    def is_of_another_version(self) -> bool:
        """Whether the installed version has no such target. One whose module is not imported yet may exist."""
        if self.module in sys.modules:
            return not self.finds_target()
        folders = getattr(sys.modules.get(self.module.rpartition(".")[0]), "__path__", None)
        return folders is not None and PathFinder.find_spec(self.module, folders) is None

    def finds_target(self) -> bool:
        try:
            self._find_existing()
        except (LookupError, AttributeError):
            return False
        return True

    def _find_owner(self) -> None:
        module = sys.modules.get(self.module)
        if module is None:
            raise LookupError(f"the module {self.module} is not imported")
        self.owner = functools.reduce(getattr, self._classes, module)

    def _find_existing(self) -> None:
        self._find_owner()
        if self.name not in vars(self.owner):
            raise LookupError(f"{self.target} is not defined there")


class _AddedModule(Change):
    def _find_owner(self) -> None:
        self.name, self.owner = self.target, type("Modules", (), {})()
        self.owner.__dict__ = sys.modules  # so its attributes are the imported modules


def added_module(name: str, names: dict[str, Any]) -> list[Change]:
    """A submodule, which is also an attribute of its package, as an import would have made it."""
    module = module_from_spec(ModuleSpec(name, None))
    vars(module).update(names)
    return [_AddedModule(name, module), Change(":".join(name.rsplit(".", 1)), module)]


class Awaited(Change):
    """Changes nothing. The registry watches the module of every change, and plans again when that has run."""

    @property
    def live(self) -> Any:
        return self.installed

    def install(self) -> None:
        return None

    def remove(self) -> None:
        return None


class Replacement(Change):
    """Another value for a name, in that one module or class."""

    def install(self) -> Swap:
        self._find_existing()
        self._replaced = self.live
        if callable(self._replaced) and isinstance(self.installed, FunctionType):
            self.installed = _InPlaceOf(self._replaced, self.installed)
        setattr(self.owner, self.name, self.installed)
        return None

    def remove(self) -> Swap:
        if self.live is self.installed:
            setattr(self.owner, self.name, self._replaced)
        return None


class _InPlaceOf:
    """cloudpickle and dill send a class method with the globals that it names. This one travels as the original."""

    def __init__(self, original: Any, function: FunctionType) -> None:
        functools.update_wrapper(self, original, updated=())
        self._original, self._function = original, function

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._function(*args, **kwargs)

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.getitem, ([self._original], 0)


class Wrap(Change):
    """A layer on a function. Layers stack, and any of them can be pulled out."""

    def __init__(self, target: str, layer: Layer) -> None:
        super().__init__(target, _ABSENT)
        self.layer = layer
        self.succeeds: Wrap | None = None  # a placeholder, whose site it joins whatever has been put on top since

    def install(self) -> Swap:
        if self.succeeds is not None:
            earlier, self.succeeds = self.succeeds, None
            self.owner, self.installed, self.superseded = earlier.owner, earlier.installed, earlier.superseded
            self.site: Site = earlier.site
            self.site.add(self.layer)
            return None
        self._find_existing()
        name_parameters = functools.partial(library_parameters, module=sys.modules[self.module], path=self._path)
        standing, copies = site_at(self.owner, self.name), sys.getrefcount(self.live) - 2  # its own name, and this call
        self.site = standing or Site(self.owner, self.name, name_parameters, shared=True)
        self.site.add(self.layer)
        self.installed = self.site.installed
        return None if standing else self._swap(self.site.replaced, self.installed, copies)

    def remove(self) -> Swap:
        self.site.remove(self.layer)
        return None if self.site.layers else self._swap(self.installed, self.site.replaced, math.inf)

    def _swap(self, old: Any, new: Any, copies: float) -> Swap:
        return (old, new, copies) if isinstance(self.owner, ModuleType) else None


class Batch:
    """Changes made together, so that the copies taken by `from x import y` cost one sweep in all."""

    def __init__(self) -> None:
        self._swaps: list[Swap] = []

    def __enter__(self) -> Batch:
        return self

    def __exit__(self, *exception: object) -> None:
        rebind([swap for swap in self._swaps if swap])

    def install(self, changes: Iterable[Change]) -> None:
        """Install all the changes, or none."""
        done: list[Change] = []
        try:
            for change in changes:
                self._swaps.append(change.install())
                done.append(change)
        except BaseException:
            self.remove(done)
            raise

    def remove(self, changes: Sequence[Change]) -> None:
        self._swaps += [change.remove() for change in reversed(changes)]
