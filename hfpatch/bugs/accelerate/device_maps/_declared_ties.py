"""The weights that an empty model will tie once it is loaded.

Only the model's own tie_weights() knows them, so it runs on a private copy, which is made as far as it is read.
"""

from __future__ import annotations

import copy
import inspect
from typing import Any, Callable, Dict

import torch
from torch import nn

from hfpatch.bugs._shared.modules import NamedModules, copy_of, named_modules
from hfpatch.bugs.accelerate._tied_weights import Sameness

Changes = Dict[int, Dict[str, Any]]  # the id of a module -> its new `_parameters` or `_modules`

_TYING_METHODS = ("tie_weights", "_tie_weights", "get_input_embeddings", "get_output_embeddings")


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
    if any(map(_is_user_defined, tying_classes)):
        tying = [(name, module) for name, module in tying if _may_tie_more(module)]

    private = _LazyCopy()
    for name, module in reversed(tying):  # from the inside out, as they were built
        twin = private.module(module)
        options = {}
        if getattr(type(module).tie_weights, "__module__", None) == "transformers.modeling_utils":
            # It searches the whole tree for these few, which would cost more than all the measuring.
            below = [each for other, each in concerned if _is_within(other, name)]
            vars(twin)["modules"] = lambda below=below: map(private.module, below)
            if "recompute_mapping" in inspect.signature(module.tie_weights).parameters:
                options["recompute_mapping"] = not hasattr(module, "all_tied_weights_keys")
        nested = any(outer != name and _is_within(name, outer) for outer, _ in tying)
        try:
            # An outer model's call covers an inner one that has no head of its own.
            if not nested or getattr(twin, "get_output_embeddings", lambda: True)() is not None:
                twin.tie_weights(**options)
        except Exception as error:
            warn(f"{type(module).__name__}.tie_weights() failed, so its tied weights may count twice: {error!r}")
    return private.changes()


def modules_with(modules: NamedModules, changes: Changes) -> NamedModules:
    if any("_modules" in state for state in changes.values()):
        return named_modules(model_with(modules[0][1], changes))
    return [(name, copy_of(each, **changes[id(each)]) if id(each) in changes else each) for name, each in modules]


def _is_user_defined(cls: type) -> bool:
    """Whether tying runs code that is not transformers' own."""
    methods = (getattr(cls, name, None) for name in _TYING_METHODS)
    return any(each and not str(getattr(each, "__module__", "")).startswith("transformers.") for each in methods)


def _may_tie_more(model: nn.Module) -> bool:
    """No, for a transformers model whose config ties nothing, or which from_pretrained() has tied already."""
    if not hasattr(type(model), "base_model_prefix"):
        return True
    config = vars(model).get("config")
    if not (getattr(config, "tie_word_embeddings", True) or getattr(config, "tie_encoder_decoder", False)):
        return False
    # Inside init_empty_weights() each assignment makes a new Parameter, so one object twice means a later call.
    weights = [module._parameters.get("weight") for _, module in named_modules(model)]
    matrices = [id(each) for each in weights if each is not None]
    return len(set(matrices)) == len(matrices)


def _is_within(name: str, outer: str) -> bool:
    return not outer or f"{name}.".startswith(f"{outer}.")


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


class _LazyCopy:
    """Hands out copies of a model's modules and parameters as they are asked for, and notes assignments."""

    def __init__(self) -> None:
        self._copies: dict[int, Any] = {}
        self._originals: dict[int, Any] = {}
        self._same = Sameness()

    def module(self, original: nn.Module) -> Any:
        if id(original) not in self._copies:
            twin = copy_of(
                original,
                _modules=_Slots(original._modules, self.module, self._original),
                _parameters=_Slots(original._parameters, self._parameter, self._original),
                _buffers=dict(original._buffers),
            )
            for name in vars(original).keys() & {"config", "all_tied_weights_keys"}:
                vars(twin)[name] = copy.copy(vars(original)[name])
            self._copies[id(original)], self._originals[id(twin)] = twin, original
        return self._copies[id(original)]

    def _parameter(self, original: torch.Tensor) -> nn.Parameter:
        """An empty one, since tie_weights() also writes into tensors."""
        if id(original) not in self._copies:
            empty = torch.empty(original.shape, dtype=original.dtype, device="meta")
            twin = self._same.first_of(nn.Parameter(empty, original.requires_grad))
            self._copies[id(original)], self._originals[id(twin)] = twin, original
        return self._copies[id(original)]

    def _original(self, value: Any) -> Any:
        if isinstance(value, torch.Tensor):  # inside init_empty_weights, an assignment makes a new Parameter
            value = self._same.first_of(value)
        return self._originals.get(id(value), value)

    def changes(self) -> Changes:
        """For each module whose parameters or children differ now, the new ones."""
        found: Changes = {}
        for key, twin in self._copies.items():
            for slot in ("_modules", "_parameters") if isinstance(twin, nn.Module) else ():
                before, now = getattr(self._originals[id(twin)], slot), dict(dict.items(getattr(twin, slot)))
                if now.keys() != before.keys() or any(now[name] is not before[name] for name in now):
                    found.setdefault(key, {})[slot] = now
        return found


class _Slots(dict):  # type: ignore[type-arg]
    """A module's children or parameters. It holds originals, and copies each when it is read."""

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
