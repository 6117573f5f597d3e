"""The ties that an empty model will have once it is loaded.

Under init_empty_weights, `head.weight = embedding.weight` makes a second Parameter on the same meta
storage, and from_pretrained puts off tie_weights() until after it has measured the model.
"""

from __future__ import annotations

import copy
from typing import Any, Callable, Iterator, List, Tuple

import torch
from torch import nn

NamedModules = List[Tuple[str, nn.Module]]

_TIES_MADE = "_hfpatch_ties_made"
_storage_of: Any = getattr(torch.Tensor, "untyped_storage", None) or getattr(torch.Tensor, "_storage")  # noqa: B009


def named_modules(model: nn.Module) -> NamedModules:
    """As the method of that name, without its chain of generators, which is most of its cost."""
    found: NamedModules = []
    seen = set()

    def visit(name: str, module: nn.Module) -> None:
        seen.add(id(module))
        found.append((name, module))
        for child_name, child in module._modules.items():
            if child is not None and id(child) not in seen:
                visit(f"{name}.{child_name}" if name else child_name, child)

    visit("", model)
    return found


class Sameness:
    """Gives the first that it met of the parameters which will be one after loading."""

    def __init__(self) -> None:
        self._first: dict[int, torch.Tensor] = {}

    def __call__(self, tensor: torch.Tensor) -> torch.Tensor:
        if not tensor.is_meta or type(tensor) is not nn.Parameter or tensor.layout is not torch.strided:
            return tensor
        first = self._first.setdefault(_storage_of(tensor)._cdata, tensor)
        return first if first is tensor or _view(first) == _view(tensor) else tensor


def _view(tensor: torch.Tensor) -> object:
    return tensor.dtype, tensor.shape, tensor.stride(), tensor.storage_offset()


def parameters_of(modules: NamedModules) -> Iterator[torch.Tensor]:
    return (each for _, module in modules for _, each in module._parameters.items() if each is not None)


def is_empty(modules: NamedModules) -> bool:
    """A model with all its weights is what it is, whatever its config declares."""
    return _TIES_MADE not in vars(modules[0][1]) and any(each.is_meta for each in parameters_of(modules))


def tying_modules(modules: NamedModules) -> NamedModules:
    classes = {cls for cls in {type(module) for _, module in modules} if hasattr(cls, "tie_weights")}
    return [(name, module) for name, module in modules if type(module) in classes] if classes else []


def with_declared_ties(modules: NamedModules, warn: Callable[[str], None]) -> nn.Module:
    """A copy of the module tree, on the same tensors, after the model's own tie_weights() has run on it."""
    shield = _shield_class()
    copies: dict[int, Any] = {id(module): object.__new__(type(module)) for _, module in modules}
    for _, module in modules:
        state = vars(module).copy()
        state["_parameters"] = shield(module._parameters)
        state["_buffers"] = dict(module._buffers)
        state["_modules"] = {name: copies.get(id(child)) for name, child in module._modules.items()}
        object.__setattr__(copies[id(module)], "__dict__", state)

    tying = [(name, copies[id(module)]) for name, module in tying_modules(modules)]
    for _, module in tying:
        if "config" in vars(module):
            module.config = copy.copy(module.config)
    for name, module in reversed(tying):  # from the inside out, as they were built
        nested = any(outer != name and (not outer or name.startswith(f"{outer}.")) for outer, _ in tying)
        try:
            # An outer model's call covers an inner one that has no head of its own.
            if not nested or getattr(module, "get_output_embeddings", lambda: True)() is not None:
                module.tie_weights()
        except Exception as error:
            warn(f"{type(module).__name__}.tie_weights() failed, so its ties may count twice: {error!r}")
    shield.lower()
    root: nn.Module = copies[id(modules[0][1])]
    vars(root)[_TIES_MADE] = True
    return root


def _shield_class() -> Any:
    """A dict of parameters that hands out empty twins, since tie_weights() also writes into tensors."""
    twins: dict[int, nn.Parameter] = {}
    originals: dict[int, torch.Tensor] = {}
    same = Sameness()

    def twin_of(original: torch.Tensor | None) -> nn.Parameter | None:
        if original is not None and id(original) not in twins:
            empty = torch.empty(original.shape, dtype=original.dtype, device="meta")
            twins[id(original)] = twin = nn.Parameter(empty, original.requires_grad)
            originals[id(same(twin))] = original
        return twins.get(id(original))

    class Shield(dict):  # type: ignore[type-arg]
        def __getitem__(self, name: str) -> Any:
            return twin_of(dict.__getitem__(self, name))

        def __setitem__(self, name: str, value: Any) -> None:
            if value is not None:
                value = originals.get(id(value), originals.get(id(same(value)), value))
            dict.__setitem__(self, name, value)

        def items(self) -> Any:
            return [(name, self[name]) for name in self]

        def values(self) -> Any:
            return [self[name] for name in self]

        @classmethod
        def lower(cls) -> None:
            for method in ("__getitem__", "__setitem__", "items", "values"):
                delattr(cls, method)

    return Shield


def as_loaded(model: nn.Module, warn: Callable[[str], None]) -> nn.Module:
    """The model, or a copy of its tree in which all future ties are ties that any release can see."""
    modules = named_modules(model)
    if not is_empty(modules):
        return model
    same = Sameness()
    count = len({id(each) for each in parameters_of(modules)})
    if not tying_modules(modules) and len({id(same(each)) for each in parameters_of(modules)}) == count:
        return model
    tied = with_declared_ties(modules, warn)
    for _, module in named_modules(tied):
        for name, parameter in module._parameters.items():
            if parameter is not None:
                module._parameters[name] = same(parameter)  # type: ignore[assignment]
    return tied
