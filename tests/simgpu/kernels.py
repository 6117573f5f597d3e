"""Sees every kernel, backward included: refuses mixed devices and places the results."""

import functools
from types import MappingProxyType

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from .ledger import (
    CPU,
    device_of,
    ledger,
    raw_tensors,
    storage_of,
    tensors_in,
    thread,
    thread_state,
    where,
)
from .messages import mixed_devices

_CROSS_DEVICE = {"copy_", "_foreach_copy_", "set_", "is_same_size", "_has_compatible_shallow_copy_type"}
_HOST_INDICES = {"index", "index_put", "index_put_", "_index_put_impl_"}  # CUDA accepts their indices from the CPU


def _common_place(name, operands, names=MappingProxyType({})):
    found = []
    for position, tensor in enumerate(operands):
        place = where(tensor)
        if place == CPU:
            written = position == 0 and name.endswith("_")
            scalar = tensor.dim() == 0 and not written
            index = name in _HOST_INDICES and position > 0 and not tensor.is_floating_point()
            if scalar or index or thread.engine or tensor.is_meta:
                continue
        if found and place != found[0]:
            devices = device_of(found[0]), device_of(place)
            raise RuntimeError(mixed_devices(name, names.get(id(tensor), "tensors"), *devices))
        found.append(place)
    return found[0] if found else CPU


@functools.lru_cache(maxsize=None)
def _argument_names(func):
    return [each.name for each in func._schema.arguments]


def settle(results, operands, place):
    """Put results on `place`, except those that alias a host operand."""
    if place == CPU:
        return
    host = {s._cdata for s in map(storage_of, operands) if s is not None and ledger.find(s) == CPU}
    for storage in map(storage_of, tensors_in(results)):
        if storage is not None and storage._cdata not in host:
            ledger.place(storage, place)


class Kernels(TorchDispatchMode):
    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        name = func.__name__.split(".")[0]
        with raw_tensors():
            if name in _CROSS_DEVICE:
                return func(*args, **kwargs)
            if name.startswith("_foreach_"):  # element i of every list forms one operation
                lists = [a for a in args if isinstance(a, (list, tuple))]
                rows = [list(tensors_in(row)) for row in zip(*lists)]
                places = [_common_place(name, row) for row in rows]
                results = func(*args, **kwargs)
                for result, row, place in zip(results or (), rows, places):
                    settle(result, row, place)
                return results
            operands = list(tensors_in((args, kwargs)))
            names = {id(each): name for name, each in zip(_argument_names(func), args)}
            place = thread.home if thread.forced or not operands else _common_place(name, operands, names)
            if name == "histc" and place != CPU and not args[0].is_floating_point():  # only CUDA counts integers
                results = func(args[0].double(), *args[1:], **kwargs).to(args[0].dtype)
            else:
                results = func(*args, **kwargs)
            settle(results, operands, place)
            return results


class _Transfer(torch.autograd.Function):
    @staticmethod
    def forward(ctx, tensor, place):
        ctx.source = where(tensor)
        ledger.transfers += 1
        with thread_state(home=place, forced=True), raw_tensors():
            return tensor.clone()

    @staticmethod
    def backward(ctx, grad):
        return _Transfer.apply(grad, ctx.source), None


def move(tensor, place):
    return tensor if where(tensor) == place else _Transfer.apply(tensor, place)
