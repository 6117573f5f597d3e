"""The ties that an empty model will make: from_pretrained calls tie_weights() only after it has measured.

Only the model's own tie_weights() knows them all, so it runs on a sketch of the model.
"""

from __future__ import annotations

import copy
import inspect
from typing import Any, Callable, Dict

import torch
from torch import nn

from hfpatch.bugs.accelerate.device_maps._ties import NamedModules, Sameness, named_modules

Changes = Dict[int, Dict[str, Any]]  # the id of a module -> its new `_parameters` or `_modules`


def declared_ties(modules: NamedModules, warn: Callable[[str], None]) -> Changes:
    """What tie_weights() would change."""
    parameters = (each for _, module in modules for _, each in module._parameters.items() if each is not None)
    classes = {type(module) for _, module in modules}
    tying_classes = {cls for cls in classes if hasattr(cls, "tie_weights")}
    # A model with all its weights is what it is, whatever its config declares.
    if not tying_classes or not any(parameter.is_meta for parameter in parameters):
        return {}
    concerned_classes = tying_classes | {cls for cls in classes if hasattr(cls, "_tie_weights")}
    concerned = [(name, module) for name, module in modules if type(module) in concerned_classes]
    tying = [(name, module) for name, module in concerned if type(module) in tying_classes]

    sketch = _Sketch()
    for name, module in reversed(tying):  # from the inside out, as they were built
        stand_in = sketch.module(module)
        options = {}
        if getattr(type(module).tie_weights, "__module__", None) == "transformers.modeling_utils":
            # It searches the whole tree for these few, which would cost more than all the measuring.
            below = [each for other, each in concerned if _is_within(other, name)]
            vars(stand_in)["modules"] = lambda below=below: map(sketch.module, below)
            if "recompute_mapping" in inspect.signature(module.tie_weights).parameters:
                options["recompute_mapping"] = not hasattr(module, "all_tied_weights_keys")
        nested = any(outer != name and _is_within(name, outer) for outer, _ in tying)
        try:
            # An outer model's call covers an inner one that has no head of its own.
            if not nested or getattr(stand_in, "get_output_embeddings", lambda: True)() is not None:
                stand_in.tie_weights(**options)
        except Exception as error:
            warn(f"{type(module).__name__}.tie_weights() failed, so its ties may count twice: {error!r}")
    return sketch.changes()


def modules_with(modules: NamedModules, changes: Changes) -> NamedModules:
    if any("_modules" in state for state in changes.values()):
        return named_modules(model_with(modules[0][1], changes))
    return [(name, copy_of(each, **changes[id(each)]) if id(each) in changes else each) for name, each in modules]


def with_shared_parameters(model: nn.Module, groups: list[list[str]]) -> nn.Module:
    """The model, or a copy of its tree, in which each group is one object: a release sees no other tie."""
    changes: Changes = {}
    for first, *others in groups:
        shared = _owner(model, first)._parameters[first.rpartition(".")[2]]
        for other in others:
            owner, name = _owner(model, other), other.rpartition(".")[2]
            if owner._parameters[name] is not shared:
                changes.setdefault(id(owner), {"_parameters": dict(owner._parameters)})["_parameters"][name] = shared
    return model_with(model, changes)


def _owner(model: nn.Module, path: str) -> Any:
    for name in path.split(".")[:-1]:
        model = model._modules[name]
    return model


def _is_within(name: str, outer: str) -> bool:
    return not outer or f"{name}.".startswith(f"{outer}.")


def copy_of(module: nn.Module, **state: Any) -> Any:
    duplicate = object.__new__(type(module))
    vars(duplicate).update(vars(module), **state)
    return duplicate


def model_with(model: nn.Module, changes: Changes) -> nn.Module:
    """Copy the changed modules and all that lies above them. The rest of the tree is shared."""
    if not changes:
        return model
    done: dict[int, nn.Module] = {}

    def rebuild(module: Any) -> Any:
        if module is None or not (module._modules or id(module) in changes):
            return module
        if id(module) not in done:
            state = changes.get(id(module), {})
            children = {name: rebuild(child) for name, child in state.get("_modules", module._modules).items()}
            unchanged = not state and children == module._modules
            done[id(module)] = module if unchanged else copy_of(module, **{**state, "_modules": children})
        return done[id(module)]

    return rebuild(model)


class _Sketch:
    """Hands out stand-ins for a model's modules and parameters as they are asked for, and notes assignments."""

    def __init__(self) -> None:
        self._stand_ins: dict[int, Any] = {}
        self._originals: dict[int, Any] = {}
        self._same = Sameness()

    def module(self, original: nn.Module) -> Any:
        if id(original) not in self._stand_ins:
            stand_in = copy_of(
                original,
                _modules=_Slots(original._modules, self.module, self._original),
                _parameters=_Slots(original._parameters, self._parameter, self._original),
                _buffers=dict(original._buffers),
            )
            for name in vars(original).keys() & {"config", "all_tied_weights_keys"}:
                vars(stand_in)[name] = copy.copy(vars(original)[name])
            self._stand_ins[id(original)], self._originals[id(stand_in)] = stand_in, original
        return self._stand_ins[id(original)]

    def _parameter(self, original: torch.Tensor) -> nn.Parameter:
        """An empty one, since tie_weights() also writes into tensors."""
        if id(original) not in self._stand_ins:
            empty = torch.empty(original.shape, dtype=original.dtype, device="meta")
            stand_in = self._same.first_of(nn.Parameter(empty, original.requires_grad))
            self._stand_ins[id(original)], self._originals[id(stand_in)] = stand_in, original
        return self._stand_ins[id(original)]

    def _original(self, value: Any) -> Any:
        if isinstance(value, torch.Tensor):  # inside init_empty_weights, an assignment makes a new Parameter
            value = self._same.first_of(value)
        return self._originals.get(id(value), value)

    def changes(self) -> Changes:
        """For each module whose parameters or children differ now, the new ones."""
        found: Changes = {}
        for key, stand_in in self._stand_ins.items():
            for slot in ("_modules", "_parameters") if isinstance(stand_in, nn.Module) else ():
                before, now = getattr(self._originals[id(stand_in)], slot), dict(dict.items(getattr(stand_in, slot)))
                if now.keys() != before.keys() or any(now[name] is not before[name] for name in now):
                    found.setdefault(key, {})[slot] = now
        return found


class _Slots(dict):  # type: ignore[type-arg]
    """A module's children or parameters. It holds originals, and shows stand-ins."""

    def __init__(self, originals: Any, show: Callable[[Any], Any], hold: Callable[[Any], Any]) -> None:
        super().__init__(originals)
        self._show, self._hold = show, hold

    def __getitem__(self, name: str) -> Any:
        value = super().__getitem__(name)
        return None if value is None else self._show(value)

    def __setitem__(self, name: str, value: Any) -> None:
        super().__setitem__(name, self._hold(value))

    def items(self) -> Any:
        return [(name, self[name]) for name in self]

    def values(self) -> Any:
        return [self[name] for name in self]
