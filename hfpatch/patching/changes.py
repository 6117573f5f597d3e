"""Puts changes onto live objects and takes them off again. Imports nothing while it does."""

from __future__ import annotations

import functools
import importlib
import inspect
import sys
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from types import FunctionType, ModuleType
from typing import Any, Callable, Iterable, Sequence

from hfpatch.patching.aliases import rebind

Original = Callable[..., Any]

_ABSENT: Any = object()
_layers: list[Layer] = []


class Change:
    """A name that a patch adds to a module or class. The target reads `package.module:Class.name`."""

    def __init__(self, target: str, value: Any) -> None:
        self.target = target
        self.module, _, self._path = target.partition(":")
        self.name = self._path.rpartition(".")[2]
        self.owner: Any = None
        self.installed = value
        self.replaced = _ABSENT
        if self._path.count(".") > 1:
            # Only for nested names, since loading it is a fifth of all that patching costs. And not under the lock.
            importlib.import_module("wrapt")
        self.superseded = False  # its module has run again since, and holds new objects

    @property
    def live(self) -> Any:
        return vars(self.owner).get(self.name, _ABSENT)

    def install(self) -> None:
        module = sys.modules.get(self.module)
        if module is None:
            raise LookupError(f"the module {self.module} is not imported")
        parents = self._path.rpartition(".")[0]
        if "." in parents:
            self.owner = sys.modules["wrapt"].resolve_path(module, parents)[2]
        else:
            self.owner = getattr(module, parents) if parents else module
        self._fit_onto(self.live)
        setattr(self.owner, self.name, self.installed)

    def _fit_onto(self, current: Any) -> None:
        if current is not _ABSENT:
            raise LookupError(f"{self.target} exists already")

    def remove(self) -> None:
        if self.live is self.installed:
            delattr(self.owner, self.name)


class AddedModule(Change):
    """A module that the release lacks."""

    def __init__(self, name: str, names: dict[str, Any]) -> None:
        super().__init__(name, module_from_spec(ModuleSpec(name, None)))
        vars(self.installed).update(names)
        self.name = name
        self.owner = type("Modules", (), {})()
        self.owner.__dict__ = sys.modules  # so its attributes are the imported modules

    def install(self) -> None:
        self._fit_onto(self.live)
        setattr(self.owner, self.name, self.installed)


class Replacement(Change):
    """Another value for a name that is not a function, in that one module or class."""

    def _fit_onto(self, current: Any) -> None:
        if current is _ABSENT:
            raise LookupError(f"{self.target} is not defined there")
        self.replaced = current

    def remove(self) -> None:
        if self.live is self.installed:
            setattr(self.owner, self.name, self.replaced)


class Layer(Change):
    """One patch's wrapper around a function. Layers stack, and any of them can be pulled out."""

    def __init__(self, target: str, function: Original, adds: Sequence[inspect.Parameter] = ()) -> None:
        super().__init__(target, _ABSENT)
        self._function = function
        self._adds = adds
        self._inner: Original = _pass_through

        # A plain function, not a proxy: pickle, deepcopy and torch.compile all mistreat proxies.
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            return self._function(self._inner, *args, **kwargs)

        self.wrapper = wrapper

    def install(self) -> None:
        super().install()
        _layers.append(self)

    def _fit_onto(self, current: Any) -> None:
        if current is _ABSENT:
            raise LookupError(f"{self.target} is not defined there")
        self._rest_on(current)
        if type(current) in (staticmethod, classmethod):
            self.installed = type(current)(self.wrapper)
        elif isinstance(current, property):
            self.installed = current.getter(self.wrapper)
        else:
            self.installed = self.wrapper

    def _rest_on(self, attribute: Any) -> None:
        inner = function_of(attribute)
        if not callable(inner) or isinstance(inner, type):
            raise TypeError(f"{self.target} is not a function")
        needs_binding = isinstance(self.owner, type) and inner is attribute and type(inner) is not FunctionType
        self.replaced, self._inner = attribute, functools.partial(_call_bound, inner) if needs_binding else inner
        vars(self.wrapper).clear()
        functools.update_wrapper(self.wrapper, inner)
        if self._adds:
            signature = inspect.signature(inner)
            added = [parameter for parameter in self._adds if parameter.name not in signature.parameters]
            parameters = sorted([*signature.parameters.values(), *added], key=lambda parameter: parameter.kind)
            vars(self.wrapper)["__signature__"] = signature.replace(parameters=parameters)

    def remove(self) -> None:
        # Somebody's wrapper or closure may keep hold of ours. From now on it only passes calls on.
        self._function = _pass_through
        _layers.remove(self)
        if self.live is self.installed:
            setattr(self.owner, self.name, self.replaced)
        below, new_base = self.installed, self.replaced
        for layer in _layers:  # oldest first, so each of those above is seen after its base
            if layer.replaced is below:
                layer._rest_on(new_base)
                below = new_base = layer.installed


def _pass_through(original: Original, /, *args: Any, **kwargs: Any) -> Any:
    return original(*args, **kwargs)


def _call_bound(method: Any, instance: object, /, *args: Any, **kwargs: Any) -> Any:
    """Call as Python would. A tracer's proxy or a mock does not take the instance as a first argument."""
    bound = method.__get__(instance, type(instance)) if hasattr(type(method), "__get__") else method
    return bound(*args, **kwargs)


def function_of(attribute: Any) -> Any:
    if type(attribute) in (staticmethod, classmethod):
        return attribute.__func__
    return attribute.fget if isinstance(attribute, property) else attribute


class Batch:
    """Changes made together, so that the copies taken by `from x import y` cost one sweep in all."""

    def __init__(self) -> None:
        self._swaps: list[tuple[Any, Any]] = []

    def __enter__(self) -> Batch:
        return self

    def __exit__(self, *exception: object) -> None:
        rebind(self._swaps)

    def install(self, changes: Iterable[Change]) -> None:
        """Install all the changes, or none."""
        done: list[Change] = []
        try:
            for change in changes:
                change.install()
                done.append(change)
                self._follow(change, change.replaced, change.installed)
        except BaseException:
            self.remove(done)
            raise

    def remove(self, changes: Sequence[Change]) -> None:
        for change in reversed(changes):
            change.remove()
            self._follow(change, change.installed, change.replaced)

    def _follow(self, change: Change, old: Any, new: Any) -> None:
        if isinstance(change, Layer) and isinstance(change.owner, ModuleType):
            self._swaps.append((old, new))
