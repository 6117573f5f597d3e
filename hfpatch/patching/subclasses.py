"""Layers on the user's own overrides, which a layer on the library's method never sees."""

from __future__ import annotations

import weakref
from types import FunctionType
from typing import Any

from hfpatch.patching.call import Call
from hfpatch.patching.parameters import named_like, parameters_of
from hfpatch.patching.sites import Fix, Layer, Order, Site, function_of, site_at


class LateWrap:
    """A fix that goes onto methods as a patch meets them. It gets the arguments under the method's own names."""

    def __init__(self, fix: Fix, order: Order, lenient: bool) -> None:
        self._fix, self._order, self._lenient = fix, order, lenient
        # Weakly: a class that was defined inside a function may hold a model in its closures.
        self._layers: weakref.WeakKeyDictionary[Site, Layer] = weakref.WeakKeyDictionary()
        self._undone = False

    def put_on(self, holder: Any, name: str, at_once: bool = False) -> None:
        """Onto the version that this class or object uses, if that is a plain function.

        `at_once` does the work of the first call now, since torch.compile cannot trace that into one graph.
        """
        places = holder.__mro__ if isinstance(holder, type) else (holder, *type(holder).__mro__)
        owner = next((each for each in places if name in vars(each)), None)
        if self._undone or owner is None or type(function_of(vars(owner)[name])) is not FunctionType:
            return
        site = site_at(owner, name) or Site(owner, name, parameters_of, shared=False)
        if site not in self._layers:
            self._layers[site] = Layer(self._fix, self._order, lenient=self._lenient)
            site.add(self._layers[site])
            if at_once:
                site._set_up()

    def undo(self) -> None:
        self._undone = True
        self.detach_all()

    def detach_all(self) -> None:
        for site, layer in list(self._layers.items()):
            site.remove(layer)
        self._layers.clear()


class Override(LateWrap):
    """A fix for whichever implementation of a method an object uses. It goes onto that one, and stays there.

    Putting it on the object for the length of a call would be simpler, but the object could not be pickled meanwhile.
    """

    def __init__(self, base: type, name: str, fix: Fix, order: Order, lenient: bool) -> None:
        super().__init__(fix, order, lenient)
        self._base, self._name = base, name

    def attach(self, instance: object) -> bool:
        """Returns whether it could: a proxy or a mock has no function of its own to wrap."""
        owner = owner_of(instance, self._name)
        if self._undone or owner is None or type(function_of(vars(owner)[self._name])) is not FunctionType:
            return False
        site = site_at(owner, self._name)
        if site is not None and site in self._layers:
            return True
        takes_self = isinstance(owner, type) or hasattr(vars(owner)[self._name], "__func__")
        declared = parameters_of(getattr(self._base, self._name))[0 if takes_self else 1 :]
        site = site or Site(owner, self._name, lambda own: named_like(parameters_of(own), declared), shared=False)
        place = weakref.ref(site)

        def outermost_only(call: Call) -> Any:
            site: Any = place()
            if not takes_self:  # a plain function on the object itself
                type(call).self = site.owner  # type: ignore[attr-defined]
            # An override that calls super() may pass this layer on its base class too.
            owner = owner_of(call.self, self._name)
            used = site_at(owner, self._name) if owner is not None else None
            return call.proceed() if used is not site and used is not None and used in self._layers else self._fix(call)

        self._layers[site] = Layer(outermost_only, self._order, lenient=self._lenient)
        site.add(self._layers[site])
        return True


def owner_of(instance: object, name: str) -> Any:
    """The object itself, or the class in which its attribute is defined."""
    return next((each for each in (instance, *type(instance).__mro__) if name in getattr(each, "__dict__", ())), None)
