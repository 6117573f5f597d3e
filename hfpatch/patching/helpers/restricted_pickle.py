"""A `pickle_module` for torch.load that builds tensors and plain data, and calls nothing else that a file names.

Before 2.4, torch's own restricted loader cannot read numpy's random state, and in 1.13 not even a learning rate.
"""

from __future__ import annotations

import collections
import enum
import pickle
import sys
from types import MethodType, SimpleNamespace
from typing import IO, Any, Callable, ClassVar

import numpy
import torch

_PYTHON_2 = {"__builtin__": "builtins", "long": "int", "unicode": "str", "xrange": "range"}  # as protocol 2 writes
_DATA = {
    "builtins": "bool bytearray bytes complex dict float frozenset int list range set slice str tuple",
    "_codecs": "encode",
    "_io": "BytesIO",  # Transformer Engine keeps its extra state in one
    "argparse": "Namespace",
    "collections": "Counter OrderedDict defaultdict deque",
    "datetime": "date datetime timedelta",
    "pathlib": "PosixPath WindowsPath",
    "re": "_compile",
    "types": "SimpleNamespace",
    "numpy.core.multiarray": "scalar",
    "numpy._core.multiarray": "scalar",
    "torch": "Size device",
    "torch._C": "Generator",
    "torch._tensor": "_rebuild_from_type _rebuild_from_type_v2",
    "torch.serialization": "_get_layout",
    "torch.storage": "TypedStorage UntypedStorage",
}
_OPCODES: dict[int, Callable[[Any], None]] = pickle._Unpickler.dispatch
_CONTAINERS = (list, dict, set, collections.deque)
_UNSAFE_DTYPE = "a numpy dtype with fields or objects"


class Refused(pickle.UnpicklingError):
    """Its text says what the file holds."""


class Policy:
    """What a file may hold beyond tensors and plain data. This one adds nothing."""

    def may_build(self, cls: type) -> bool:
        """An instance with attributes, without a call of the class."""
        return False

    def may_name(self, function: object) -> bool:
        return False


class _Sealed:
    """A class as the file gets it: it can have an instance with attributes, but cannot call the class."""

    __slots__ = ("cls",)

    def __init__(self, cls: Any) -> None:
        self.cls = cls

    def __call__(self, *arguments: Any) -> Any:
        if issubclass(self.cls, enum.Enum) and len(arguments) == 1:
            return self.cls(*arguments)
        raise Refused(f"a call of {self.cls.__module__}.{self.cls.__name__}")


def _filling(opcode: bytes, target_of: Callable[[Any], Any]) -> Callable[[Any], None]:
    """These opcodes call a method of their target, so that must be a container."""

    def load(unpickler: Any) -> None:
        if not isinstance(target_of(unpickler), _CONTAINERS):
            raise Refused(f"items for an instance of {type(target_of(unpickler)).__name__}")
        _OPCODES[opcode[0]](unpickler)

    return load


class _Unpickler(pickle._Unpickler):
    """The one that is written in Python, since only its opcodes can be checked."""

    dispatch: ClassVar[dict[int, Callable[[Any], None]]] = {
        **_OPCODES,
        pickle.APPEND[0]: _filling(pickle.APPEND, lambda self: self.stack[-2]),
        pickle.SETITEM[0]: _filling(pickle.SETITEM, lambda self: self.stack[-3]),
        **{
            opcode[0]: _filling(opcode, lambda self: self.metastack[-1][-1])
            for opcode in (pickle.APPENDS, pickle.SETITEMS, pickle.ADDITEMS)
        },
    }
    stack: list[Any]
    policy: ClassVar[Policy]

    def __init__(self, file: IO[bytes], **options: Any) -> None:
        super().__init__(file, **options)
        self._named: dict[int, Any] = {}

    def find_class(self, module: str, name: str) -> Any:
        found = self._find(_PYTHON_2.get(module, module), name)
        return self._named.setdefault(id(found), found)

    def _find(self, module: str, name: str) -> Any:
        own_name = _PYTHON_2.get(name, name)
        if own_name in _DATA.get(module, "").split():
            return super().find_class(module, own_name)
        if (module, name) == ("builtins", "getattr"):
            return self._getattr
        if f"{module}.{name}" in _STAND_INS:
            return _STAND_INS[f"{module}.{name}"]
        found = _imported(module, name)
        if found is not None:
            rebuilds = module == "torch._utils" and name.startswith("_rebuild_") and "." not in name
            if rebuilds or _is_torch_data(found) or _is_allowed_by_the_user(found):
                return found
            if isinstance(found, type) and self.policy.may_build(found):
                return _Sealed(found)
            if self.policy.may_name(found):
                return found
        raise Refused(f"{module}.{name}")

    def _getattr(self, owner: Any, name: str) -> Any:
        """How protocol 2 writes a bound method, a nested class, and on some Pythons a member of an enum."""
        if isinstance(owner, _Sealed):
            if issubclass(owner.cls, enum.Enum):
                return owner.cls[name]
            return self.find_class(owner.cls.__module__, f"{owner.cls.__qualname__}.{name}")
        method = getattr(type(owner), name, None)
        if method is not None and self.policy.may_name(method):
            return MethodType(method, owner)
        raise Refused(f"a look-up of the attribute {name!r}")

    def _load_newobj(self) -> None:
        if isinstance(self.stack[-2], _Sealed) and self.policy.may_build(self.stack[-2].cls):
            self.stack[-2] = self.stack[-2].cls
        _OPCODES[pickle.NEWOBJ[0]](self)

    def _load_build(self) -> None:
        target, state = self.stack[-2:]
        if id(target) in self._named or isinstance(target, (type, enum.Enum, MethodType)):  # the process shares these
            raise Refused(f"a change to {getattr(target, '__name__', type(target).__name__)}")
        if isinstance(target, numpy.dtype) and not _keeps_layout(target, state):
            raise Refused(_UNSAFE_DTYPE)
        _OPCODES[pickle.BUILD[0]](self)

    dispatch[pickle.NEWOBJ[0]], dispatch[pickle.BUILD[0]] = _load_newobj, _load_build


def pickle_module(policy: Policy) -> Any:
    unpickler = type("Unpickler", (_Unpickler,), {"policy": policy})  # torch makes a subclass of it

    def load(file: IO[bytes], **options: Any) -> Any:
        return unpickler(file, **options).load()

    return SimpleNamespace(__name__=__name__, Unpickler=unpickler, load=load)


def _imported(module: str, name: str) -> Any:
    """Only what the job has loaded: an import would run code, and so could a lazy attribute."""
    found: Any = sys.modules.get(module)
    for part in name.split("."):
        found = getattr(found, "__dict__", {}).get(part)
    return found.__func__ if isinstance(found, staticmethod) else found


def _is_torch_data(found: Any) -> bool:
    if isinstance(found, type):
        return issubclass(found, torch.Tensor) or found in torch._tensor_classes
    return isinstance(found, (torch.dtype, torch.qscheme))


def _is_allowed_by_the_user(found: object) -> bool:
    return any(found is each for each in getattr(torch.serialization, "get_safe_globals", list)())


def _dtype(*arguments: Any) -> Any:
    """An array of objects can be made to hold any address."""
    dtype = numpy.dtype(*arguments)
    if dtype.kind not in "biufcSU":
        raise Refused(_UNSAFE_DTYPE)
    return dtype


def _keeps_layout(dtype: Any, state: Any) -> bool:
    """The pickled state of a dtype could still give it fields, another size, or the flag for objects."""
    _, _, subarray, names, fields, size, _, flags = state[:8]
    return subarray is names is fields is None and size in (-1, dtype.itemsize) and flags == dtype.flags


def _empty_array(cls: object, shape: Any, code: Any) -> Any:
    return numpy.zeros(shape, _dtype(code))


_STAND_INS = {
    "numpy.dtype": _dtype,
    "numpy.ndarray": _Sealed(numpy.ndarray),
    "numpy.core.multiarray._reconstruct": _empty_array,
    "numpy._core.multiarray._reconstruct": _empty_array,
}
