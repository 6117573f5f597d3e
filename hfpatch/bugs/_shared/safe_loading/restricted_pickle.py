"""A `pickle_module` for torch.load that builds tensors and plain data, and calls nothing else that a file names.

Before 2.4, torch's own restricted loader cannot read numpy's random state, and in 1.13 not even a learning rate.
"""

from __future__ import annotations

import collections
import enum
import functools
import pickle
import sys
import weakref
from _compat_pickle import IMPORT_MAPPING, NAME_MAPPING
from types import FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import IO, Any, Callable, ClassVar

import numpy
import torch

_DATA = {
    "builtins": "bool bytearray bytes complex dict float frozenset int list object range set slice str tuple Ellipsis",
    "_codecs": "encode",
    "_io": "BytesIO",  # Transformer Engine keeps its extra state in one
    "argparse": "Namespace",
    "array": "array",
    "collections": "Counter OrderedDict defaultdict deque",
    "datetime": "date datetime time timedelta timezone",
    "decimal": "Decimal",
    "fractions": "Fraction",
    "functools": "partial",
    "itertools": "count",
    **dict.fromkeys(("pathlib", "pathlib._local"), "PosixPath WindowsPath PurePosixPath PureWindowsPath"),
    "pytz": "_p _UTC",
    "random": "Random",
    "re": "_compile",
    "types": "SimpleNamespace",
    "uuid": "UUID",
    "zoneinfo": "ZoneInfo",
    **dict.fromkeys(("numpy.core.multiarray", "numpy._core.multiarray"), "scalar"),
    **dict.fromkeys(("numpy.core.numeric", "numpy._core.numeric"), "_frombuffer"),
    "numpy.random._pickle": "__bit_generator_ctor __generator_ctor __randomstate_ctor",
    "numpy.random.bit_generator": "SeedSequence __pyx_unpickle_SeedSequence",
    "torch": "Size device",
    "torch._C": "Generator",
    "torch.serialization": "_get_layout",
    "torch.storage": "TypedStorage UntypedStorage",
    "torch.torch_version": "TorchVersion",
}
_OPCODES: dict[int, Callable[[Any], None]] = pickle._Unpickler.dispatch
_CONTAINERS = (list, dict, set, collections.deque)
_SHARED = (type, enum.Enum, FunctionType, MethodType, ModuleType)  # with the rest of the process


class Refused(pickle.UnpicklingError):
    """Its text says what the file holds."""


class Policy:
    """What a file may hold beyond tensors and plain data. This one adds nothing."""

    reads_buffers = False  # whether a torch.load of bytes in memory is a part of the file too

    def may_build(self, cls: type) -> bool:
        """An instance with attributes, without a call of the class."""
        return False

    def may_name(self, value: object, at_a_glance: bool = False) -> bool:
        """A class, a function or a constant, as a value."""
        return False

    def may_call(self, function: object) -> bool:
        return False

    def may_have(self, dtype: Any) -> bool:
        """One of numpy's with fields or objects."""
        return False

    def is_live(self, value: object) -> bool:
        return False


class _Sealed:
    """What the file may use to make an object, but not keep: the job would call it with arguments from the file."""

    __slots__ = ("__weakref__", "name", "real", "stand_in")

    def __init__(self, name: str, real: Any, stand_in: Callable[..., Any] | None = None) -> None:
        self.name, self.real, self.stand_in = name, real, stand_in

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        raise Refused(f"a call of {self.name}")


def _filling(opcode: bytes, target_of: Callable[[Any], Any]) -> Callable[[Any], None]:
    """These opcodes call a method of their target, so that must be a container."""

    def load(unpickler: Any) -> None:
        target = target_of(unpickler)
        cls = type(target)
        if not (issubclass(cls, _CONTAINERS) or (hasattr(cls, "__len__") and unpickler.policy.may_build(cls))):
            raise Refused(f"items for an instance of {cls.__name__}")
        unpickler.refuse_shared(target)
        _OPCODES[opcode[0]](unpickler)

    return load


class _MoreThanTensors(Exception):
    pass


class _TensorsOnly(pickle.Unpickler):
    """The fast one. Its opcodes cannot be checked, so it hands out nothing that the file could change for others."""

    def __init__(self, checking: Any, file: IO[bytes], **options: Any) -> None:
        super().__init__(file, **options)
        self._checking = checking

    def persistent_load(self, key: Any) -> Any:
        return self._checking.persistent_load(key)

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("collections", "OrderedDict"):
            return collections.OrderedDict
        if module == "torch._utils" and name in ("_rebuild_tensor_v2", "_rebuild_parameter"):
            return functools.partial(getattr(torch._utils, name))
        found = self._checking.find_class(module, name) if module == "torch" and name.endswith("Storage") else None
        if type(found).__name__ != "StorageType":  # a new label, which torch.load gives in place of the class
            raise _MoreThanTensors
        return found


class _Inert:
    """Takes neither items nor attributes."""

    __slots__ = ()

    def __call__(self, *arguments: Any) -> _Inert:
        return self


class _Rehearsal(_TensorsOnly):
    """Fails if the file would write to a tensor or a storage, which may claim more memory than it has."""

    def persistent_load(self, key: Any) -> Any:
        return _Inert()

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        return found if found is collections.OrderedDict else _Inert()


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
    memo: dict[int, Any]
    policy: ClassVar[Policy]

    def __init__(self, file: IO[bytes], **options: Any) -> None:
        super().__init__(file, **options)
        self._file, self._options = file, options
        self._named: dict[int, Any] = {}
        self._harmless: set[int] = set()  # those of them that only make data
        self._sealed: weakref.WeakSet[_Sealed] = weakref.WeakSet()
        self._is_thorough = False

    def load(self) -> Any:
        """A class is mostly named for its instances. Whether it may also be kept can take long to learn."""
        start = self._file.tell()
        try:
            _Rehearsal(self, self._file, **self._options).load()
        except Exception:  # the checking one reads it, or says what is wrong
            self._file.seek(start)
        else:
            self._file.seek(start)
            return _TensorsOnly(self, self._file, **self._options).load()
        try:
            return self._load_once()
        except Exception:
            if not any(isinstance(it.real, type) and self.policy.may_name(it.real) for it in list(self._sealed)):
                raise
        self._file.seek(start)
        self._sealed.clear()
        self.memo.clear()
        self._is_thorough = True
        return self._load_once()

    def _load_once(self) -> Any:
        loaded = super().load()
        self.memo.clear()
        for kept in self._sealed:
            raise Refused(kept.name)
        return loaded

    def find_class(self, module: str, name: str) -> Any:
        # Protocol 2 writes the names of Python 2.
        module, name = NAME_MAPPING.get((module, name), (IMPORT_MAPPING.get(module, module), name))
        label = f"{module}.{name}"
        if label in _STAND_INS:
            return self._seal(label, _imported(module, name), MethodType(_STAND_INS[label], self))
        if name in _DATA.get(module, "").split():
            return self._judged(label, super().find_class(module, name), is_data=True)
        rebuilds = module == "torch._utils" and name.startswith("_rebuild_") and "." not in name
        return self._judged(label, _imported(module, name), rebuilds)

    def _judged(self, label: str, found: Any, is_data: bool = False) -> Any:
        if found is None:
            raise Refused(label)
        if is_data or _is_data(found) or _is_allowed_by_the_user(found):
            self._harmless.add(id(found))
        else:
            is_buildable = isinstance(found, type) and self.policy.may_build(found)
            if not self.policy.may_name(found, at_a_glance=is_buildable and not self._is_thorough):
                if not (is_buildable or self.policy.may_call(found)):
                    raise Refused(label)
                return self._seal(label, found)
        return self._named.setdefault(id(found), found)

    def refuse_shared(self, target: Any) -> None:
        is_cached = type(target).__module__.startswith("pytz")
        if (
            id(target) in self._named
            or isinstance(target, (*_SHARED, _Sealed))
            or is_cached
            or self.policy.is_live(target)
        ):
            raise Refused(f"a change to {getattr(target, '__name__', type(target).__name__)}")

    def _seal(self, name: str, real: Any, stand_in: Callable[..., Any] | None = None) -> _Sealed:
        sealed = _Sealed(name, real, stand_in)
        self._sealed.add(sealed)
        return sealed

    def _call(self, function: Any, arguments: Any) -> Any:
        if isinstance(function, _Sealed) and function.stand_in:
            return function.stand_in(*arguments)
        function = _real(function)
        is_member = isinstance(function, enum.EnumMeta) and len(arguments) == 1
        if id(function) in self._harmless or is_member:
            return function(*arguments)
        if not self.policy.may_call(function):
            raise Refused(
                f"a call of {getattr(function, '__module__', '')}.{getattr(function, '__name__', 'an object')}"
            )
        if isinstance(function, type):  # its instance would keep a class, from where the file could take and call it
            return function(*arguments)
        return function(*(_real(each) if isinstance(_real(each), type) else each for each in arguments))

    def _load_reduce(self) -> None:
        arguments = self.stack.pop()
        self.stack[-1] = self._call(self.stack[-1], arguments)

    def _instantiate(self, cls: Any, arguments: Any) -> None:
        self.stack.append(self._call(cls, arguments))

    def _unseal_class(self, at: int) -> None:
        cls = self.stack[at] = _real(self.stack[at])
        if not isinstance(cls, type) or not (id(cls) in self._harmless or self.policy.may_build(cls)):
            raise Refused(f"an instance of {getattr(cls, '__name__', 'an object')}")

    def _load_newobj(self) -> None:
        self._unseal_class(-2)
        _OPCODES[pickle.NEWOBJ[0]](self)

    def _load_newobj_ex(self) -> None:
        self._unseal_class(-3)
        _OPCODES[pickle.NEWOBJ_EX[0]](self)

    def _load_build(self) -> None:
        target, state = self.stack[-2:]
        self.refuse_shared(target)
        if isinstance(target, numpy.dtype) and target.kind != "V" and not _keeps_layout(target, state):
            raise Refused("a numpy dtype with fields or objects")
        if isinstance(state, tuple) and len(state) == 2 and not hasattr(type(target), "__setstate__"):
            slots = {} if state[1] is None else state[1]
            if type(slots) is not dict or slots.keys() & {"__class__", "__dict__"}:
                raise Refused(f"a change to the class or the namespace of {type(target).__name__}")
        _OPCODES[pickle.BUILD[0]](self)
        # A model's config looks up every name in that, so any of its methods could pass for __setstate__.
        if hasattr(type(target), "attribute_map") and "attribute_map" in object.__getattribute__(target, "__dict__"):
            raise Refused(f"other names for the attributes of {type(target).__name__}")

    dispatch[pickle.REDUCE[0]], dispatch[pickle.BUILD[0]] = _load_reduce, _load_build
    dispatch[pickle.NEWOBJ[0]], dispatch[pickle.NEWOBJ_EX[0]] = _load_newobj, _load_newobj_ex

    def _getattr(self, owner: Any, name: str) -> Any:
        """How protocol 2 writes a bound method, a nested class, and on some Pythons a member of an enum."""
        owner = _real(owner)
        if isinstance(owner, enum.EnumMeta):
            return owner[name]
        if isinstance(owner, type):
            if (owner.__module__, name) == ("zoneinfo", "_unpickle"):
                return self._seal(name, None, lambda key, is_cached: owner(key))
            member = next((vars(each)[name] for each in owner.__mro__ if name in vars(each)), None)
            found = self._judged(f"{owner.__module__}.{owner.__qualname__}.{name}", _function_of(member))
            if not isinstance(member, classmethod):
                return found
            bound = MethodType(_real(found), owner)
            return self._seal(name, bound) if isinstance(found, _Sealed) else bound
        method: Any = getattr(type(owner), name, None)
        if callable(method) and self.policy.may_name(method):
            return method.__get__(owner)
        raise Refused(f"a look-up of the attribute {name!r}")

    def _type(self, value: Any, *rest: Any) -> type:
        if rest or value is not None:
            raise Refused("a call of builtins.type")
        return type(None)

    def _dtype(self, *arguments: Any) -> Any:
        """An array of objects can be made to hold any address."""
        dtype = numpy.dtype(*arguments)
        if dtype.kind not in "biufcSUmM" and not self.policy.may_have(dtype):
            raise Refused("a numpy dtype with fields or objects")
        return dtype

    def _empty_array(self, cls: Any, shape: Any, code: Any) -> Any:
        return numpy.zeros(shape, self._dtype(code)).view(type=_real(cls))

    def _no_array(self, *arguments: Any) -> Any:
        raise Refused("a call of numpy.ndarray")

    def _tensor_of_type(self, function: Any, cls: Any, arguments: Any, state: Any) -> Any:
        """torch would set the attributes on whatever the function returns."""
        tensor = self._call(function, arguments)
        if not (isinstance(tensor, torch.Tensor) and isinstance(cls, type) and issubclass(cls, torch.Tensor)):
            raise Refused(f"a change to {type(tensor).__name__}")
        self.refuse_shared(tensor)
        return torch._tensor._rebuild_from_type_v2(lambda: tensor, cls, (), state)


_STAND_INS: dict[str, Callable[..., Any]] = {
    "builtins.getattr": _Unpickler._getattr,
    "builtins.type": _Unpickler._type,
    "numpy.dtype": _Unpickler._dtype,
    "numpy.ndarray": _Unpickler._no_array,
    "numpy.core.multiarray._reconstruct": _Unpickler._empty_array,
    "numpy._core.multiarray._reconstruct": _Unpickler._empty_array,
    "torch._tensor._rebuild_from_type": _Unpickler._tensor_of_type,
    "torch._tensor._rebuild_from_type_v2": _Unpickler._tensor_of_type,
}


def pickle_module(policy: Policy) -> Any:
    unpickler = type("Unpickler", (_Unpickler,), {"policy": policy})  # torch makes a subclass of it

    def load(file: IO[bytes], **options: Any) -> Any:
        return unpickler(file, **options).load()

    return SimpleNamespace(__name__=__name__, Unpickler=unpickler, load=load)


def _real(value: Any) -> Any:
    return value.real if isinstance(value, _Sealed) else value


def _imported(module: str, name: str) -> Any:
    """Only what the job has loaded: an import would run code, and so could a lazy attribute."""
    found: Any = sys.modules.get(module)
    for part in name.split("."):
        found = getattr(found, "__dict__", {}).get(part)
    return _function_of(found)


def _function_of(member: Any) -> Any:
    return member.__func__ if isinstance(member, (staticmethod, classmethod)) else member


def _is_data(found: Any) -> bool:
    if isinstance(found, type):
        is_number = issubclass(found, (numpy.number, numpy.bool_))
        return (
            is_number or issubclass(found, (torch.Tensor, numpy.random.BitGenerator)) or found in torch._tensor_classes
        )
    return isinstance(found, (torch.dtype, torch.qscheme, torch.memory_format))


def _is_allowed_by_the_user(found: object) -> bool:
    return any(found is each for each in getattr(torch.serialization, "get_safe_globals", list)())


def _keeps_layout(dtype: Any, state: Any) -> bool:
    """The pickled state of a dtype could still give it fields, another size, or the flag for objects."""
    _, _, subarray, names, fields, size, _, flags = state[:8]
    return subarray is names is fields is None and size in (-1, dtype.itemsize) and flags == dtype.flags
