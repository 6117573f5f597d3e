"""Works out the mapping of tied weights, which transformers 5 wants a model to declare."""

from __future__ import annotations

import re
from typing import Any

import torch

from hfpatch.bugs.transformers.old_code._classes import is_foreign


def shared_weights(model: Any) -> dict[str, str]:
    """Each weight that the constructor has shared between layers, with its first name."""
    modules = dict(model.named_modules(remove_duplicate=False))
    return {
        name: first
        for first, *others in _names(model).values()
        for name in others
        if modules[name.rpartition(".")[0]] is not modules[first.rpartition(".")[0]]
    }


def head_tie(model: Any) -> dict[str, str]:
    """A model used to have no head unless it said so. Now `lm_head` is found by its name."""
    is_librarys = any(each.__module__.startswith("transformers.models.") for each in type(model).__mro__)
    head = model.get_output_embeddings() if is_librarys or is_foreign(type(model).get_output_embeddings) else None
    if head is None:
        return {}
    names = _names(model)
    source, target = (names[id(each.weight)][0] for each in (model.get_input_embeddings(), head))
    return {target: source} if source != target else {}


def _names(model: Any) -> dict[int, list[str]]:
    names: dict[int, list[str]] = {}
    for name, weight in model.named_parameters(remove_duplicate=False):
        names.setdefault(id(weight), []).append(name)
    return names


def tie_as_the_checkpoint_did(model: Any, missing: set[str]) -> None:
    ties, listed = model.all_tied_weights_keys, type(model)._tied_weights_keys or ()
    is_open = not hasattr(model.config, "tie_word_embeddings") and not is_foreign(type(model).tie_weights)
    # A config.json of version 4 leaves out a true tie_word_embeddings, and its safetensors leave out the head.
    for name, source in head_tie(model).items() if is_open and "_ties_were_inferred" in vars(model) else ():
        if (
            name not in ties
            and any(re.search(each, name) for each in listed)
            and _were_one(model, name, source, missing)
        ):
            ties[name] = model._tied_weights_keys[name] = source
            model._ties_were_inferred = "with the head"
    # An old pytorch_model.bin holds both weights, and early versions of 5 then leave them apart.
    missing.update([name for name, source in ties.items() if _were_one(model, name, source, missing)])


def _were_one(model: Any, name: str, source: str, missing: set[str]) -> bool:
    first, second = (model.get_parameter_or_buffer(each) for each in (name, source))
    if source in missing or name in missing:
        return source not in missing
    return first.device == second.device and not first.is_meta and torch.equal(first, second)


def note_as_loaded(model: Any, missing: set[str] | None) -> None:
    if missing:
        weights = dict(model.named_parameters(remove_duplicate=False))
        loaded = {id(weight) for name, weight in weights.items() if name not in missing}
        missing -= {name for name, weight in weights.items() if id(weight) in loaded}
