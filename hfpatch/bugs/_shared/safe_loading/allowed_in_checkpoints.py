"""What the saved state of a run may hold: optimizers and schedulers keep objects and functions in theirs."""

from __future__ import annotations

import collections
import copyreg
import enum
import gc
import logging
from types import BuiltinMethodType, FrameType, FunctionType, GeneratorType, MethodType, ModuleType
from typing import Any, Callable, Iterable, Iterator

import numpy
import torch

from hfpatch.bugs._shared.safe_loading.restricted_pickle import Policy

# A class with any other special method could act on the file's behalf while it is filled, or later.
_QUIET = "init post_init init_subclass repr str eq hash getstate setattr delattr replace annotate_func"
_QUIET_METHODS = {f"__{name}__" for name in _QUIET.split()}
_LIBRARIES = ("builtins", "abc", "typing", "collections", "torch", "transformers", "accelerate", "deepspeed")
# Their special methods only hold data, and a job may have none of them until it has loaded its state.
_HOLDERS = {"UserDict", "UserList", "Module", "PretrainedConfig", "PreTrainedConfig", "ModelOutput", "Node"}
_HOLDERS_HOMES = ("collections", "torch.nn.modules.", "transformers.", "omegaconf.")
_SHARDING = ("deepspeed.", "torch.distributed.")
_ATOMS = (type(None), bool, int, float, str, bytes)
_PLAIN = (list, tuple, dict, set, frozenset, MethodType)
_NAMED = (type, FunctionType, BuiltinMethodType, numpy.ufunc)
_NOT_SAVED = (ModuleType, FrameType, GeneratorType)
_PROCESS_WIDE = ("accelerate.state", "accelerate.accelerator")
_GLANCE = 20_000  # objects
_SAMPLES = 100  # of each class, whose way of pickling is asked for


class RunState(Policy):
    """A resumed job has made its optimizers and schedulers as before, so a file may need what those hold now.

    What they will make only later must be plain, or come from their own modules.
    """

    def __init__(self, parts: Iterable[object] = (), others: Iterable[object] = (), sharded: bool = False) -> None:
        """Of `others`, such as the models, only what they hold counts."""
        self.reads_buffers = sharded
        self._parts = [inner for each in parts for inner in _unwrapped(each)]
        modules = {base.__module__ for each in self._parts for base in type(each).__mro__}
        self._own_modules = {each for each in modules if each.partition(".")[0] not in _LIBRARIES}
        self._live: dict[int, Any] = {}
        self._named: set[int] = set()
        self._classes: set[type] = set()
        self._makers: list[Any] = []
        self._dtypes: set[str] = set()
        self._unasked: list[Any] = []
        self._samples: collections.Counter[type] = collections.Counter()
        self._has_looked = False
        self._search = self._look(list(others))

    def may_build(self, cls: type) -> bool:
        if issubclass(cls, (torch.Tensor, type)) or cls is numpy.ndarray:  # their __new__ can do too much
            return False
        schedulers = torch.optim.lr_scheduler
        parts = (torch.optim.Optimizer, getattr(schedulers, "LRScheduler", schedulers._LRScheduler))
        if issubclass(cls, (*parts, torch.utils.data.Sampler, enum.Enum)):
            return True
        if cls.__bases__ == (tuple,) and hasattr(cls, "_fields"):
            return True
        methods = {name for base in cls.__mro__[:-1] for name, value in vars(base).items() if _is_method(value)}
        if all(name in _QUIET_METHODS for name in methods if name.startswith("__")):
            return True
        is_known = self._is_own(cls) or _is_holder(cls)
        return (is_known and "__del__" not in methods) or self._finds(lambda: cls in self._classes)

    def may_name(self, value: object, at_a_glance: bool = False) -> bool:
        if value is Any or (isinstance(value, FunctionType) and value.__module__ in self._own_modules):  # OmegaConf's
            return True
        return self._finds(lambda: id(value) in self._named, at_a_glance)

    def may_call(self, function: object) -> bool:
        cls, plain = (
            (function.__self__, function.__func__) if isinstance(function, MethodType) else (function, function)
        )
        if isinstance(cls, type) and self._is_own(cls) and _reduces_itself(cls):
            return self.may_build(cls)
        if isinstance(cls, type) and _is_holder(cls) and issubclass(cls, collections.OrderedDict):  # a ModelOutput
            return True
        return self._finds(lambda: any(each is plain for each in self._makers))

    def may_have(self, dtype: Any) -> bool:
        return self._finds(lambda: dtype.kind in self._dtypes)

    def is_live(self, value: object) -> bool:
        return id(value) in self._live and not self._is_own(type(value))  # a singleton of the job's is its state

    def _is_own(self, cls: type) -> bool:
        packages = {each.partition(".")[0] for each in self._own_modules}
        is_of_sharding = self.reads_buffers and cls.__module__.startswith(_SHARDING)
        return is_of_sharding or cls.__module__.partition(".")[0] in packages

    def _finds(self, is_found: Callable[[], bool], at_a_glance: bool = False) -> bool:
        """Searches no further than it must."""
        while not is_found():
            if (at_a_glance and (self._has_looked or len(self._live) > _GLANCE)) or next(self._search, None) is None:
                return False
        return True

    def _look(self, others: list[Any]) -> Iterator[bool]:
        """First at what is held, which runs none of the job's code. Then at how that pickles, and at its states."""
        yield from self._walk(self._parts)
        self._has_looked = True
        yield True
        yield from self._walk(others)
        stateful = [each for each in self._parts if not isinstance(each, torch.optim.Optimizer)]
        while self._unasked or stateful:
            value, ask = (self._unasked.pop(), self._recipe) if self._unasked else (stateful.pop(), _state_of)
            try:
                inside = ask(value)
            except Exception:  # what cannot be pickled is in no file
                continue
            yield from self._walk(inside)

    def _walk(self, layer: Iterable[Any]) -> Iterator[bool]:
        while layer := [each for each in layer if type(each) not in _ATOMS and id(each) not in self._live]:
            new = {id(each): each for each in layer}
            self._live.update(new)
            layer = [inner for each in new.values() for inner in self._note(each)]
            yield True
        yield True

    def _note(self, value: Any) -> Iterable[Any]:
        """Returns what it holds."""
        cls = type(value)
        if issubclass(cls, _NAMED):
            recipe = value.__reduce__() if isinstance(value, BuiltinMethodType) else ""
            owner = None if isinstance(recipe, str) else recipe[1][0]
            self._named.update(map(id, (value, getattr(type(owner), getattr(value, "__name__", ""), value))))
            return [owner]
        if issubclass(cls, _NOT_SAVED) or cls.__module__ in _PROCESS_WIDE or cls.__module__ == "torch.storage":
            return ()
        if issubclass(cls, torch.Tensor):
            return [vars(value)]
        if issubclass(cls, numpy.ndarray):
            self._dtypes.add(value.dtype.kind)
        if cls not in _PLAIN:
            self._classes.add(cls)
            self._samples[cls] += 1
            self._unasked += [value] * (self._samples[cls] <= _SAMPLES)
        return () if issubclass(cls, logging.Logger) else [each for each in gc.get_referents(value) if each is not cls]

    def _recipe(self, value: Any) -> list[Any]:
        cls = type(value)
        if cls is numpy.ndarray and not value.dtype.hasobject:
            return []
        recipe = copyreg.dispatch_table.get(cls, lambda each: each.__reduce_ex__(2))(value)
        if isinstance(recipe, str):
            self._named.add(id(value))
            return []
        maker, arguments, *rest = recipe
        if maker is not copyreg.__newobj__:  # type: ignore[attr-defined]
            self._makers.append(getattr(maker, "__func__", maker))
        items = [list(each) for each in rest[1:3] if each is not None]
        return [*(each for each in arguments if each is not cls), *rest[:1], *items]


def _unwrapped(part: Any) -> list[Any]:
    """With the optimizer and the scheduler inside the wrappers of accelerate and DeepSpeed."""
    found = [part]
    for each in found:
        inner = (getattr(each, "__dict__", {}).get(name) for name in ("optimizer", "scheduler", "lr_scheduler"))
        found += [it for it in inner if it is not None and not any(it is known for known in found)]
    return found


def _state_of(part: Any) -> list[Any]:
    """A model's could wait for other ranks."""
    return [] if isinstance(part, torch.nn.Module) else [part.state_dict()]


def _is_holder(cls: type) -> bool:
    homes = [each for each in cls.__mro__ if each.__module__.startswith(_HOLDERS_HOMES)]
    if issubclass(cls, torch.nn.Module) and not cls.__module__.startswith("torch."):  # a file could run its forward()
        return False
    return cls in homes and any(each.__name__ in _HOLDERS for each in homes)


def _reduces_itself(cls: type) -> bool:
    return any(name in vars(base) for base in cls.__mro__[:-1] for name in ("__reduce__", "__reduce_ex__"))


def _is_method(value: object) -> bool:
    return callable(value) or isinstance(value, (staticmethod, classmethod, property))
