"""What the saved state of a run may hold: optimizers and schedulers keep objects and functions in theirs."""

from __future__ import annotations

import enum
import functools
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any, Iterable

import torch

from hfpatch.patching.helpers.restricted_pickle import Policy

# A class with any other special method could act on the file's behalf while it is filled, or later.
_QUIET = "init post_init init_subclass repr eq hash getstate setattr delattr replace annotate_func"
_QUIET_METHODS = {f"__{name}__" for name in _QUIET.split()}
_DEPTH = 6  # a scheduler in a list in a scheduler, which holds a partial that holds a function
_WRAPPED = ("optimizer", "scheduler")  # accelerate's wrappers also hold the state of the whole process


class RunState(Policy):
    """A resumed job has made its optimizers and schedulers as before, so a file may name what those hold now."""

    def __init__(self, parts: Iterable[object] = ()) -> None:
        self._parts = list(parts)

    def may_build(self, cls: type) -> bool:
        schedulers = torch.optim.lr_scheduler
        parts = (torch.optim.Optimizer, getattr(schedulers, "LRScheduler", schedulers._LRScheduler))
        if issubclass(cls, (*parts, torch.utils.data.Sampler, enum.Enum)):
            return True
        if cls.__bases__ == (tuple,) and hasattr(cls, "_fields"):
            return True
        methods = {name for base in cls.__mro__[:-1] for name, value in vars(base).items() if _is_method(value)}
        if all(name in _QUIET_METHODS for name in methods if name.startswith("__")):
            return True
        return cls is not functools.partial and any(type(each) is cls and _is_object(each) for each in self._held)

    def may_name(self, function: object) -> bool:
        if function is functools.partial:
            return any(type(each) is function for each in self._held)
        return isinstance(function, (FunctionType, BuiltinFunctionType)) and any(it is function for it in self._held)

    @functools.cached_property
    def _held(self) -> list[Any]:
        """Most files hold nothing that needs this."""
        found: dict[int, Any] = {}
        layer = self._parts
        for _ in range(_DEPTH):
            new = {id(each): each for each in layer if id(each) not in found}
            found.update(new)
            layer = [inner for each in new.values() for inner in _inside(each)]
        return list(found.values())


def _inside(value: Any) -> Iterable[Any]:
    if isinstance(value, (list, tuple, dict)):
        return dict.values(value) if isinstance(value, dict) else value
    if isinstance(value, MethodType):
        return [value.__func__]
    if isinstance(value, functools.partial):
        return [value.func, *value.args, *value.keywords.values()]
    if not _is_object(value):
        return ()
    is_wrapper = type(value).__module__.startswith("accelerate.")
    return [each for name, each in vars(value).items() if name in _WRAPPED or not is_wrapper]


def _is_object(value: object) -> bool:
    others = (type, ModuleType, FunctionType, MethodType, torch.Tensor, torch.nn.Module)
    return hasattr(value, "__dict__") and not isinstance(value, others)


def _is_method(value: object) -> bool:
    return callable(value) or isinstance(value, (staticmethod, classmethod, property))
