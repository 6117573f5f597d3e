"""Notes how a constructor computes its tensors, so that one which was built without memory can be computed later.

The constructor runs once, and just as it would without hfpatch: it takes no more memory, and draws no other numbers.
"""

from __future__ import annotations

import contextlib
import copy
import re
import zlib
from typing import Any, Callable, NamedTuple

import numpy
import torch
from torch.multiprocessing.reductions import StorageWeakRef
from torch.overrides import TorchFunctionMode

_LARGE = 2**20  # elements. A real tensor up to this size is kept, and not computed again
_EMPTY = ("empty", "empty_like", "empty_strided", "new_empty")
_IN_PLACE = re.compile(r"__(setitem|i(add|sub|mul|(true|floor)?div|mod|pow|x?or|and|[lr]shift))__|.*[^_]_")
_RANDOM = re.compile(r"rand.*|.*(normal|uniform)_?|bernoulli_?|multinomial|exponential_|orthogonal_")
_OVERWRITE = ("fill_", "zero_", "copy_", "constant_", "zeros_", "ones_")  # as the random ones do
_NO_VALUES = ("requires_grad_", "detach_", "share_memory_", "t_", "transpose_", "squeeze_", "unsqueeze_")
_MAKE_NOTHING = ("__get__", "size", "stride", "detach")
_READERS = ("item", "tolist", "cpu", "__bool__", "__int__", "__float__", "__index__")


def is_plain(value: object) -> bool:
    """Not sharded, quantized, sparse or lazy."""
    return type(value) in (torch.Tensor, torch.nn.Parameter) and value.layout is torch.strided  # type: ignore[attr-defined]


def memory_of(tensor: torch.Tensor) -> StorageWeakRef:
    """The same for all views, and for `.data`."""
    return StorageWeakRef(_storage(tensor))


def _storage(tensor: torch.Tensor) -> Any:
    return tensor.untyped_storage() if hasattr(tensor, "untyped_storage") else tensor.storage()


def _is_whole(tensor: torch.Tensor) -> bool:
    return tensor.numel() * tensor.element_size() == _storage(tensor).nbytes()


def written_by(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """The tensor that this call of torch changes in place, or None."""
    name = getattr(function, "__name__", "")
    is_in_place = (_IN_PLACE.fullmatch(name) and name not in _NO_VALUES) or kwargs.get("inplace")
    target = (args[0] if args else kwargs.get("tensor")) if is_in_place else kwargs.get("out")
    return target if is_plain(target) else None


class _View(NamedTuple):
    memory: StorageWeakRef
    dtype: torch.dtype
    layout: tuple[Any, Any, int]  # as as_strided() takes it


def _view(tensor: torch.Tensor) -> _View:
    return _View(memory_of(tensor), tensor.dtype, (tensor.shape, tensor.stride(), tensor.storage_offset()))


def _mapped(value: Any, convert: Callable[[Any], Any]) -> Any:
    if type(value) in (tuple, list):
        return type(value)([_mapped(each, convert) for each in value])
    return {key: _mapped(each, convert) for key, each in value.items()} if type(value) is dict else convert(value)


class _Draws(NamedTuple):
    """A tensor without memory draws nothing, so its generator stays where it is."""

    state: bytes
    is_seeded: bool  # by the constructor, which then expects the very numbers of that seed


def _state_of(generator: torch.Generator) -> bytes:
    return bytes(generator.get_state().tolist())


def _as_it_is_now(leaf: Any) -> Any:
    """The constructor may go on to change it."""
    if isinstance(leaf, numpy.ndarray):
        return leaf.copy()
    return leaf.detach().clone() if is_plain(leaf) and not leaf.is_meta and leaf.numel() <= _LARGE else leaf


class _Step(NamedTuple):
    function: Callable[..., Any]
    arguments: Any  # positional and by keyword, with a _View for each tensor that is on the tape
    reads: list[StorageWeakRef]
    made: dict[int, _View]  # by their place among the results
    written: StorageWeakRef | None
    draws: _Draws | None = None


class Tape(TorchFunctionMode):
    def __init__(self) -> None:
        super().__init__()
        self._steps: list[_Step] = []
        self._noted: set[StorageWeakRef] = set()  # whose values follow from the steps
        self._starts: dict[StorageWeakRef, torch.Tensor] = {}  # of those that no step has made
        self._filled: set[StorageWeakRef] = set()
        self._skipped: set[StorageWeakRef] = set()
        self._meant_for_meta: set[StorageWeakRef] = set()
        self._first_state = _state_of(torch.default_generator)
        self._states: dict[bytes, bytes] = {}  # so that each is kept once
        self.has_read = False

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs, name = kwargs or {}, getattr(function, "__name__", "")
        if name in _READERS and is_plain(args[0]) and args[0].is_meta and memory_of(args[0]) in self._noted:
            self.has_read = True  # which fails for a tensor without memory
            return function(*self.values_of([args[0]]), *args[1:], **kwargs)
        result, target = function(*args, **kwargs), written_by(function, args, kwargs)
        is_result = isinstance(result, (torch.Tensor, tuple, list)) and name not in _MAKE_NOTHING
        if target is not None or is_result:
            if name == "__deepcopy__":  # its memo holds the whole module
                function, args = torch.clone, args[:1]
            with torch._C.DisableTorchFunction():
                self._note(function, args, kwargs, result)
        return result

    def skip(self, function: Callable[..., Any], tensor: Any, *args: Any, **kwargs: Any) -> None:
        """For a function of `torch.nn.init` that transformers has turned off."""
        with torch._C.DisableTorchFunction():
            if not is_plain(tensor):
                return
            view = _view(tensor)
            if _is_whole(tensor):
                self._steps.append(_Step(torch.empty, ((tensor.shape,), {}), [], {0: view}, None))
            elif view.memory not in self._noted and not tensor.is_meta:
                self._starts[view.memory] = tensor.detach()
            self._noted.add(view.memory)
            self._skipped.add(view.memory)
            self._add(_Step(function, ((view, *args), kwargs), [view.memory], {}, view.memory))

    def _add(self, step: _Step) -> None:
        (args, kwargs), draws = _mapped(step.arguments, _as_it_is_now), None
        generator = kwargs.get("generator") or torch.default_generator
        if _RANDOM.fullmatch(getattr(step.function, "__name__", "")) and generator.device.type == "cpu":
            state, is_own = _state_of(generator), kwargs.pop("generator", None) is not None
            is_fresh = state == _state_of(torch.Generator().manual_seed(generator.initial_seed()))
            draws = _Draws(self._states.setdefault(state, state), is_own or (is_fresh and state != self._first_state))
        self._steps.append(step._replace(arguments=(args, kwargs), draws=draws))

    def _note(self, function: Any, args: Any, kwargs: Any, result: Any) -> None:
        name, given = getattr(function, "__name__", ""), set()

        def seen(value: Any) -> Any:
            if not is_plain(value):
                return value
            view = _view(value)
            given.add(view.memory)
            return view if view.memory in self._noted else value

        arguments = _mapped((args, kwargs), seen)
        results = result if isinstance(result, (tuple, list)) else [result]
        views = {place: _view(each) for place, each in enumerate(results) if is_plain(each)}
        new = {place: view for place, view in views.items() if view.memory not in given}
        target = written_by(function, args, kwargs)
        written = None if target is None else memory_of(target)
        overwrites = bool(name in _OVERWRITE or _RANDOM.fullmatch(name) or "out" in kwargs)
        is_overwritten = target is not None and overwrites and _is_whole(target)
        is_waiting = any(each in self._skipped and each not in self._filled for each in given - {written})
        if not is_waiting:
            self._filled.update(
                [each.memory for each in new.values()] * (name not in _EMPTY) + [written] * is_overwritten
            )
        if is_overwritten and name == "copy_" and not target.is_meta and not is_waiting:
            self._noted.discard(written)  # or the step would keep the weights that a constructor loads
            return
        # What follows from a tensor that was never filled is not what it should be either.
        made = {
            at: view for at, view in new.items() if is_waiting or results[at].is_meta or results[at].numel() > _LARGE
        }
        if is_waiting:
            self._skipped.update(each.memory for each in made.values())
        if kwargs.get("device") == "meta":  # as a text, so it is not some weight's device
            self._meant_for_meta.update(each.memory for each in made.values())
        if made or written in self._noted:
            self._add(_Step(function, arguments, [*given & self._noted], made, written))
            self._noted.update(each.memory for each in made.values())

    def is_unfinished(self, tensor: torch.Tensor) -> bool:
        """It has memory, and nothing but a function that was turned off was to fill that."""
        return memory_of(tensor) in self._skipped and memory_of(tensor) not in self._filled

    def has_lost(self, tensor: torch.Tensor) -> bool:
        """It has no memory only because of how the library builds the model."""
        return tensor.is_meta and memory_of(tensor) in self._noted and memory_of(tensor) not in self._meant_for_meta

    def values_of(self, tensors: list[torch.Tensor]) -> list[torch.Tensor]:
        """What they would hold, had the constructor run on the CPU."""
        lacking = [each.is_meta or self.is_unfinished(each) for each in tensors]
        needed: set[object] = {memory_of(each) for each, lacks in zip(tensors, lacking) if lacks}
        steps = []
        for number, step in reversed(list(enumerate(self._steps))):
            is_needed = step.written in needed or any(each.memory in needed for each in step.made.values())
            if is_needed or (step.draws in needed and _is_small(step)):
                steps.append((number, step))
                needed.update(step.reads, [step.draws] if step.draws and step.draws.is_seeded else [])
        real = {memory: copy.deepcopy(start).cpu() for memory, start in self._starts.items() if memory in needed}
        reached: dict[_Draws | None, bytes] = {}
        seed, generator = zlib.crc32(self._first_state), torch.default_generator
        with torch.no_grad(), torch.random.fork_rng(devices=[]), on_the_cpu():  # the script's later draws stay
            for number, step in reversed(steps):
                if step.draws and step.draws.is_seeded:
                    state = bytearray(reached.get(step.draws, step.draws.state))
                    generator.set_state(torch.frombuffer(state, dtype=torch.uint8))
                else:  # the same numbers whenever this step is repeated, and others for the next
                    generator.manual_seed(zlib.crc32(str(number).encode(), seed))
                _repeat(step, real)
                if step.draws:
                    reached[step.draws] = _state_of(generator)
        return [_on_cpu(_view(each), real) if lacks else each for each, lacks in zip(tensors, lacking)]


def _is_small(step: _Step) -> bool:
    """After a seed, each draw depends on the earlier ones. That is no reason to build a large model."""
    views = [*step.made.values(), *(each for each in step.arguments[0] if isinstance(each, _View))]
    return all(each.layout[0].numel() <= _LARGE for each in views)


def _repeat(step: _Step, real: dict[StorageWeakRef, torch.Tensor]) -> None:
    args, kwargs = _mapped(step.arguments, lambda each: _on_cpu(each, real))
    result = step.function(*args, **kwargs)
    for place, view in step.made.items():
        value = result[place] if isinstance(result, (tuple, list)) else result
        real[view.memory] = torch.empty_strided(*view.layout[:2], dtype=view.dtype, device="cpu").copy_(value)


def _on_cpu(leaf: Any, real: dict[StorageWeakRef, torch.Tensor]) -> Any:
    if not isinstance(leaf, _View):
        return "cpu" if isinstance(leaf, (torch.device, str)) and str(leaf) == "meta" else leaf
    whole = real[leaf.memory]
    return (whole if whole.dtype == leaf.dtype else whole.view(leaf.dtype)).as_strided(*leaf.layout)


def on_the_cpu() -> Any:
    """Within a constructor, the default device may be the meta device."""
    return torch.device("cpu") if hasattr(torch.device, "__enter__") else contextlib.nullcontext()
