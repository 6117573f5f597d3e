"""One wrapper for each patched function. The fixes of all patches on it run inside that, as layers."""

from __future__ import annotations

import copy
import functools
import importlib
import operator
import sys
import weakref
from inspect import Parameter
from types import FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import TYPE_CHECKING, Any, Callable, Sequence, Tuple

from hfpatch.patching.call import Call, call_type
from hfpatch.patching.lookalike import in_order, lookalike, receiver_of, reshape, uncached
from hfpatch.patching.parameters import parameters_of

if TYPE_CHECKING:
    from hfpatch.patching.call import NextFix

Fix = Callable[[Call], Any]
Function = Callable[..., Any]
Order = Tuple[int, str, int]  # a stage, a patch's id and a serial number. A higher one runs outside a lower one

_ANYWHERE: Order = (0, "", 0)
_order_of = operator.attrgetter("order")


class Layer:
    """One patch's fix for one function."""

    only_with = ""  # the keyword in `**kwargs` without which a call passes it by
    is_dormant = False  # no call reaches it

    def __init__(
        self, fix: Fix, order: Order = _ANYWHERE, adds: Sequence[Parameter] = (), lenient: bool = False
    ) -> None:
        self.fix = fix
        self.order = order
        self.adds = adds
        self.lenient = lenient


class Placeholder(Layer):
    """Holds a patch's place until the function is first called. `load` then puts the real layers there."""

    def __init__(self, load: Callable[[], None]) -> None:
        super().__init__(Call.proceed)
        self.load = load


class Site:
    """A function's place in its module, class or instance."""

    def __init__(self, owner: Any, name: str, name_parameters: Callable[[Any], list[Parameter]], shared: bool) -> None:
        """`shared` says that the owner is a library's, so another process has it too."""
        self.owner, self.name, self.replaced = owner, name, vars(owner)[name]
        self.function = function_of(self.replaced)
        if not callable(self.function) or isinstance(self.function, type):
            raise TypeError(f"{name} is not a function")
        self._name_parameters, self._shared = name_parameters, shared
        self.layers: list[Layer] = []
        self.wrapper = lookalike(self.function, self)
        self.installed = _bound_like(self.replaced, self.wrapper)
        self.enter: Function = self._first_call
        self._added: list[Parameter] = []
        self._only_with: str | None = None  # None until the first layer has given the wrapper its shape
        self._number, self._traced = id(self), self.function
        _sites[self._number] = self

    def add(self, layer: Layer) -> None:
        self._set_layers(sorted([*self.layers, layer], key=_order_of), changed=layer)
        if len(self.layers) == 1 and vars(self.owner).get(self.name) is self.replaced:
            setattr(self.owner, self.name, self.installed)

    def remove(self, layer: Layer) -> None:
        """If somebody's wrapper or closure keeps hold of ours, that only passes calls on from then on."""
        self._set_layers([each for each in self.layers if each is not layer], changed=layer)
        if not self.layers and vars(self.owner).get(self.name) is self.installed:
            setattr(self.owner, self.name, self.replaced)

    def wake(self, layer: Layer) -> None:
        layer.is_dormant, self.layers = False, [*self.layers]  # a new list, which a set-up in another thread notices
        self.enter, self._traced = self._first_call, self.function

    def _set_layers(self, layers: list[Layer], changed: Layer) -> None:
        self.layers = layers
        only_with = layers[0].only_with if len(layers) == 1 and type(self.function) is FunctionType else ""
        if changed.adds or changed.lenient or only_with != self._only_with:
            self._only_with = only_with
            added = [each for layer in layers for each in layer.adds]
            own = {each.name for each in parameters_of(self.function)} if added else ()
            self._added = [each for each in added if each.name not in own]
            reshape(self.wrapper, self.function, self._added, any(layer.lenient for layer in layers), only_with)
        self.enter, self._traced = self._first_call, self.function

    def _first_call(self, /, *args: Any, **kwargs: Any) -> Any:
        """Most patched functions are never called, so their patches and signatures are read only now."""
        if _is_compiling():  # `enter` stays, since the compiler has seen it and checks that nothing has changed
            _set_up_while_tracing(self._number)
            return self._traced(*args, **kwargs)
        return untraced(self._set_up)()(*args, **kwargs)

    def _loaded_layers(self) -> list[Layer]:
        for layer in self.layers:
            if isinstance(layer, Placeholder):
                layer.load()
        return self.layers

    def _set_up(self) -> Function:
        layers = self._loaded_layers()
        enter = self.enter = self._chain(layers)
        # Another thread may have changed them meanwhile, and a patch may call its own target while it loads.
        if layers is not self.layers or any(isinstance(layer, Placeholder) for layer in layers):
            self.enter = self._first_call
        return enter

    def _chain(self, layers: Sequence[Layer]) -> Function:
        enter = uncached(self.function) if layers else self.function
        if isinstance(self.owner, type) and enter is self.replaced and type(enter) is not FunctionType:
            enter = functools.partial(_call_bound, enter)
        if layers:
            own = self._name_parameters(self.function)
            if self._added:
                enter = _dropping(self._added, own, enter)
            make_call = call_type(in_order([*own, *self._added]))
            next_fix: NextFix = None
            for layer in (each for each in layers if not each.is_dormant):
                original, enter = enter, _through(layer, make_call, enter, next_fix)
                next_fix = None if layer.only_with else (layer.fix, make_call, original, next_fix)
            if (
                uncached(self.function) is not self.function
            ):  # the fixes go inside the cache, so that a hit costs nothing
                enter = functools.lru_cache(self.function.cache_info().maxsize)(enter)
                vars(self.wrapper).update(cache_clear=enter.cache_clear, cache_info=enter.cache_info)
        return enter

    def __reduce__(self) -> tuple[Any, ...]:
        """cloudpickle and dill send a class method by value, closure and all. That must load without hfpatch."""
        target = self.function
        if self._shared and vars(self.owner).get(self.name) is self.installed:
            path = {classmethod: f"{self.name}.__func__", property: f"{self.name}.fget"}.get(type(self.replaced))
            is_module = isinstance(self.owner, ModuleType)  # dill may send one whole
            owner = _LookedUp(importlib.import_module, self.owner.__name__) if is_module else self.owner
            target = _LookedUp(operator.attrgetter(path or self.name), owner)
        return copy.copy, (SimpleNamespace(enter=target, function=target),)


class _LookedUp:
    """Unpickles as that process's own function, patched or not."""

    def __init__(self, look_up: Function, owner: Any) -> None:
        self._recipe = look_up, (owner,)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._recipe


_sites: weakref.WeakValueDictionary[int, Site] = weakref.WeakValueDictionary()


def _is_compiling() -> bool:
    dynamo = sys.modules.get("torch._dynamo")
    return dynamo is not None and hasattr(dynamo, "is_compiling") and dynamo.is_compiling()


def _set_up_while_tracing(number: int) -> bool:
    site = _sites[number]
    site._traced = site._chain(site._loaded_layers())
    return True


# As torch.compiler.assume_constant_result() marks it: the compiler runs it instead of tracing it, with no graph break.
vars(_set_up_while_tracing)["_dynamo_marked_constant"] = True


def untraced(function: Function) -> Function:
    """Out of torch.compile's sight. Importing the compiler takes seconds, and nothing is traced before somebody has."""
    disable = getattr(sys.modules.get("torch._dynamo"), "disable", None)
    return function if disable is None else disable(function)


def site_at(owner: Any, name: str) -> Site | None:
    """The site whose wrapper stands in that place now."""
    site = site_of(function_of(vars(owner).get(name)))
    return site if site is not None and site.owner is owner and site.name == name else None


def site_of(function: Any) -> Site | None:
    site = receiver_of(function)
    return site if isinstance(site, Site) and site.wrapper is function else None


def function_of(attribute: Any) -> Any:
    if type(attribute) in (staticmethod, classmethod, MethodType):
        return attribute.__func__
    return attribute.fget if isinstance(attribute, property) else attribute


def _bound_like(attribute: Any, function: Function) -> Any:
    if type(attribute) in (staticmethod, classmethod):
        return type(attribute)(function)
    if type(attribute) is MethodType:
        return MethodType(function, attribute.__self__)
    return attribute.getter(function) if isinstance(attribute, property) else function


def _through(layer: Layer, make_call: type[Call], original: Function, next_fix: NextFix) -> Function:
    fix, keyword = layer.fix, layer.only_with

    def enter(*args: Any, **kwargs: Any) -> Any:
        if keyword and keyword not in kwargs:
            return original(*args, **kwargs)
        call = make_call()
        call.original, call._args, call._kwargs, call._next = original, args, kwargs, next_fix
        return fix(call)

    return enter


def _dropping(added: Sequence[Parameter], own: Sequence[Parameter], function: Function) -> Function:
    """The library's function never sees a parameter that a patch has added."""
    kept = None
    if any(each.kind <= each.VAR_POSITIONAL for each in added):
        kept = sum(each.kind <= each.POSITIONAL_OR_KEYWORD for each in own)
    names = {each.name for each in added}

    def enter(*args: Any, **kwargs: Any) -> Any:
        return function(*args[:kept], **{name: value for name, value in kwargs.items() if name not in names})

    return enter


def _call_bound(method: Any, instance: object, /, *args: Any, **kwargs: Any) -> Any:
    """Call as Python would. A tracer's proxy or a mock does not take the instance as a first argument."""
    bound = method.__get__(instance, type(instance)) if hasattr(type(method), "__get__") else method
    return bound(*args, **kwargs)
