"""Keeps the weights that from_pretrained() has loaded from an `_init_weights` that runs afterwards."""

from __future__ import annotations

import contextlib
from typing import Any, Iterator

import torch
from torch.overrides import TorchFunctionMode

from hfpatch.bugs.transformers.old_code._tape import is_plain, memory_of, written_by
from hfpatch.patching.handle import Patch


def tensors_of(model: Any) -> dict[str, torch.Tensor]:
    """Under each of their names."""
    return {
        f"{prefix}.{name}".lstrip("."): tensor
        for prefix, module in model.named_modules(remove_duplicate=False)
        for name, tensor in (*module._parameters.items(), *module._buffers.items())
        if is_plain(tensor)
    }


def place_of(model: Any, name: str) -> tuple[Any, str]:
    owner, _, attribute = name.rpartition(".")
    return model.get_submodule(owner), attribute


def is_loaded(tensor: torch.Tensor) -> bool:
    return getattr(tensor, "_is_hf_initialized", False)


class _WritesGoToCopies(TorchFunctionMode):
    """The function still runs, so that it draws the same numbers as without hfpatch."""

    def __init__(self, spared: set[Any]) -> None:
        super().__init__()
        self._spared, self.has_spared = spared, False

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        target = written_by(function, args, kwargs)
        if target is None or memory_of(target) not in self._spared:
            return function(*args, **kwargs)
        copy = target.detach().clone()
        args, kwargs = [copy if each is target else each for each in args], dict(kwargs)
        result = function(*args, **{name: copy if each is target else each for name, each in kwargs.items()})
        self.has_spared = self.has_spared or not torch.equal(copy, target)
        return target if result is copy else result


@contextlib.contextmanager
def sparing_loaded_weights(patch: Patch, model: Any) -> Iterator[None]:
    """transformers 5 calls `_init_weights` after loading. An old one writes to `.data`, past the library's guard."""
    loaded = {
        name: (each, each.data) for name, each in tensors_of(model).items() if is_loaded(each) and not each.is_meta
    }
    with _WritesGoToCopies({memory_of(values) for _, values in loaded.values()}) as guard:
        yield
    now = tensors_of(model)
    for name, (weight, values) in loaded.items():
        if name in now and now[name].shape == values.shape and not _has_same_values(now[name], values):
            weight.data, guard.has_spared = values, True
            setattr(*place_of(model, name), weight)
    if guard.has_spared:
        patch.fired()


def _has_same_values(tensor: torch.Tensor, values: torch.Tensor) -> bool:
    """An `_init_weights` may convert a weight."""
    return memory_of(tensor) == memory_of(values) or tensor.is_meta or torch.equal(tensor, values.to(tensor))
