"""Finds out, from the live objects, whether the user's own code replaces or bypasses a change."""

from __future__ import annotations

import functools
from types import CodeType, FunctionType, MethodType
from typing import Any, Iterator

from hfpatch.patching.changes import Change, Wrap
from hfpatch.patching.sites import function_of, site_of

_MOST_STEPS = 200


def displacement(change: Change) -> str:
    """What stands in the change's place without calling it, or nothing."""
    if change.live is change.installed or _reaches(change.live, change):
        return ""
    if change.name not in vars(change.owner):
        return f"{change.target} has been deleted"
    return f"{change.target} has been replaced by {_label(function_of(change.live))}"


def bypasses(change: Change) -> list[str]:
    """Subclasses, and private copies of the class, whose own method never calls the patched one."""
    if not isinstance(change, Wrap) or not isinstance(change.owner, type):
        return []
    owner, name = change.owner, change.name
    namesakes = [
        cls
        for base in owner.__bases__
        for cls in _children(base)
        if cls.__name__ == owner.__name__ and cls.__module__ != owner.__module__ and _is_copy(cls, owner)
    ]
    return sorted(
        f"{cls.__module__}.{cls.__qualname__}.{name}"
        for cls in {*namesakes, *_subclasses(owner)}
        if name in vars(cls) and (cls in namesakes or not _calls_up(vars(cls)[name], change))
        if not cls.__module__.startswith("torch.")  # which is not the user's doing
    )


def _is_copy(cls: type, owner: type) -> bool:
    """Lightning has a Trainer too: a copy shares most of the original's names."""
    return 2 * len(vars(cls).keys() & vars(owner).keys()) > len(vars(owner))


def _children(cls: type) -> list[type]:
    return type.__subclasses__(cls)  # unbound, which also works for a metaclass


def _subclasses(cls: type) -> Iterator[type]:
    for subclass in _children(cls):
        yield subclass
        yield from _subclasses(subclass)


def _calls_up(override: Any, wrap: Wrap) -> bool:
    return any(
        held is wrap.site.wrapper or (isinstance(held, FunctionType) and wrap.name in _names_in(held.__code__))
        for held in _held_by(override, wrap.owner)
    )


def _reaches(attribute: Any, change: Change) -> bool:
    return any(held is function_of(change.installed) for held in _held_by(attribute, change.owner))


def _held_by(attribute: Any, owner: Any) -> Iterator[Any]:
    """The callable and those it keeps hold of, in the ways that wrappers keep what they wrap."""
    queue = [function_of(attribute)]
    seen = {id(queue[0])}
    for holder in queue:
        yield holder
        for held in map(function_of, _references(holder, owner)):
            if callable(held) and not isinstance(held, type) and id(held) not in seen and len(queue) < _MOST_STEPS:
                seen.add(id(held))
                queue.append(held)


def _references(holder: Any, owner: Any) -> list[Any]:
    if type(holder) is FunctionType:
        if site_of(holder):
            return [getattr(holder, "__wrapped__", None)]
        # Not __wrapped__ alone: a replacement may borrow the name and docs with functools.wraps.
        names = _names_in(holder.__code__)
        held = [*(holder.__defaults__ or ()), *(holder.__kwdefaults__ or {}).values()]
        held += [holder.__globals__[name] for name in names if name in holder.__globals__]
        for cell in holder.__closure__ or ():
            try:
                held.append(cell.cell_contents)
            except ValueError:  # a variable that is not assigned yet holds nothing
                continue
        # `Trainer._old_train = Trainer.train` is another place to keep the original.
        stored = [vars(owner).get(name) for name in names]
        return held + [each for each in stored if getattr(each, "__name__", None) not in names]
    if type(holder) is MethodType:
        return [holder.__func__]
    if isinstance(holder, (functools.partial, functools.partialmethod)):
        return [holder.func, *holder.args]
    return [getattr(holder, "__wrapped__", None), *getattr(holder, "__dict__", {}).values()]


def _names_in(code: CodeType) -> set[str]:
    nested = (_names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*nested)


def _label(value: Any) -> str:
    if type(value) is FunctionType:
        return f"{value.__globals__.get('__name__')}.{value.__code__.co_name}"
    return f"an object of type {type(value).__name__}"
