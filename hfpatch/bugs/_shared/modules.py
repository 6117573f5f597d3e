"""Looks into a model without calling any of its methods, which may be the user's."""

from __future__ import annotations

from typing import Any, Iterator, List, Mapping, Tuple

import torch
from torch import nn

NamedModules = List[Tuple[str, nn.Module]]


def named_modules(model: nn.Module) -> NamedModules:
    """As the method of that name, without its chain of generators, which is most of its cost."""
    found: NamedModules = [("", model)]
    seen = {id(model)}

    def visit(prefix: str, children: Any) -> None:
        for name, child in children.items():
            if child is not None and id(child) not in seen:
                seen.add(id(child))
                found.append((prefix + name, child))
                if child._modules:
                    visit(f"{prefix}{name}.", child._modules)

    visit("", model._modules)
    return found


def saved_tensors(module: nn.Module, prefix: str = "") -> Iterator[tuple[str, torch.Tensor]]:
    """The parameters and persistent buffers, under all the names that a state dict has for them."""
    for name, tensor in (*module._parameters.items(), *module._buffers.items()):
        if tensor is not None and name not in module._non_persistent_buffers_set:
            yield prefix + name, tensor
    for name, child in module._modules.items():
        if child is not None:
            yield from saved_tensors(child, f"{prefix}{name}.")


def owner_of(model: nn.Module, path: str) -> nn.Module | None:
    """The module that holds the tensor of that name, found as accelerate finds it."""
    for parent in path.split(".")[:-1]:
        model = getattr(model, parent, None)
    return model if isinstance(model, nn.Module) else None


def tensor_at(model: nn.Module, path: str) -> torch.Tensor | None:
    owner, name = owner_of(model, path), path.rpartition(".")[2]
    if owner is None:
        return None
    return owner._parameters[name] if name in owner._parameters else owner._buffers.get(name)


def device_in(device_map: Mapping[str, Any], name: str) -> Any:
    """The entry that covers `name`, or None."""
    while name and name not in device_map:
        name = name.rpartition(".")[0]
    return device_map.get(name)


def copy_of(module: nn.Module, **state: Any) -> Any:
    """A shallow copy, with these attributes changed."""
    duplicate = object.__new__(type(module))
    vars(duplicate).update(vars(module), **state)
    return duplicate


def has_empty_weights(model: nn.Module) -> bool:
    return any(tensor.is_meta for _, tensor in saved_tensors(model))
