"""Layers on the user's own overrides, which a layer on the library's method never sees."""

from __future__ import annotations

import weakref
from typing import Any

from hfpatch.patching.call import Call
from hfpatch.patching.parameters import named_like, parameters_of
from hfpatch.patching.sites import Fix, Layer, Site, site_at


class Override:
    """A fix for whichever implementation of a method an object uses. It goes onto that one, and stays there.

    Putting it on the object for the length of a call would be simpler, but the object could not be pickled meanwhile.
    """

    def __init__(self, base: type, name: str, fix: Fix, rank: int, lenient: bool) -> None:
        self._base, self._name, self._fix = base, name, fix
        self._rank, self._lenient = rank, lenient
        # Weakly: a class that was defined inside a function may hold a model in its closures.
        self._layers: weakref.WeakKeyDictionary[Site, Layer] = weakref.WeakKeyDictionary()
        self._undone = False

    def attach(self, instance: object) -> None:
        owner = owner_of(instance, self._name)
        site = site_at(owner, self._name)
        if self._undone or (site is not None and site in self._layers):
            return
        takes_self = isinstance(owner, type) or hasattr(vars(owner)[self._name], "__func__")
        declared = parameters_of(getattr(self._base, self._name))[0 if takes_self else 1 :]
        site = site or Site(owner, self._name, lambda own: named_like(parameters_of(own), declared), shared=False)
        place = weakref.ref(site)

        def outermost_only(call: Call) -> Any:
            site: Any = place()
            if not takes_self:  # a plain function on the object itself
                type(call).self = site.owner  # type: ignore[attr-defined]
            # An override that calls super() may pass this layer on its base class too.
            used = site_at(owner_of(call.self, self._name), self._name)
            return self._fix(call) if used is site or used not in self._layers else call.proceed()

        self._layers[site] = Layer(outermost_only, self._rank, lenient=self._lenient)
        site.add(self._layers[site])

    def undo(self) -> None:
        self._undone = True
        for site, layer in list(self._layers.items()):
            site.remove(layer)
        self._layers.clear()


def owner_of(instance: object, name: str) -> Any:
    """The object itself, or the class in which its attribute is defined."""
    return next(each for each in (instance, *type(instance).__mro__) if name in vars(each))
