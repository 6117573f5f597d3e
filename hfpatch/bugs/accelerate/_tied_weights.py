"""The weights that a model has tied already.

Under init_empty_weights, `head.weight = embedding.weight` makes a second Parameter on the same meta storage.
"""

from __future__ import annotations

from typing import Any

import torch
from torch import nn

_storage_of: Any = getattr(torch.Tensor, "untyped_storage", None) or getattr(torch.Tensor, "_storage")  # noqa: B009
# Cheaper than asking the storage, where torch has it.
_storage_id: Any = getattr(torch._C, "_storage_id", None) or (lambda tensor: _storage_of(tensor)._cdata)


class Sameness:
    """Knows the first that it met of the parameters which will be one after loading."""

    def __init__(self) -> None:
        self._first: dict[int, torch.Tensor] = {}

    def first_of(self, tensor: torch.Tensor) -> torch.Tensor:
        """It reads few attributes, since under a torch function mode each costs a call into Python."""
        if type(tensor) is not nn.Parameter:
            return tensor
        try:
            storage = _storage_id(tensor)
        except (NotImplementedError, RuntimeError):  # a sparse tensor has none
            return tensor
        first = self._first.setdefault(storage, tensor)
        return first if first is tensor or (tensor.is_meta and _view(first) == _view(tensor)) else tensor


def _view(tensor: torch.Tensor) -> object:
    return tensor.dtype, tensor.shape, tensor.stride(), tensor.storage_offset()


def tied_groups(model: nn.Module, same_object: bool = False) -> list[list[str]]:
    """All the names of each parameter that has several. `same_object` leaves out those that only share a storage."""
    first_of = Sameness().first_of
    first_names: dict[int, str] = {}
    groups: dict[str, list[str]] = {}

    def visit(prefix: str, module: nn.Module) -> None:
        for name, parameter in module._parameters.items():
            if parameter is not None:
                path = prefix + name
                first = first_names.setdefault(id(parameter if same_object else first_of(parameter)), path)
                if first is not path:
                    groups.setdefault(first, [first]).append(path)
        for name, child in module._modules.items():
            if child is not None:
                visit(f"{prefix}{name}.", child)

    visit("", model)
    return list(groups.values())
