"""Works out the mapping of tied weights, which transformers 5 wants a model to declare."""

from __future__ import annotations

from typing import Any

from hfpatch.bugs.transformers.old_code._classes import is_foreign


def tied_weights(model: Any) -> dict[str, str]:
    """Each tied weight with its source: the head, as the config says, and what the constructor has shared."""
    names: dict[int, list[str]] = {}
    for name, weight in model.named_parameters(remove_duplicate=False):
        names.setdefault(id(weight), []).append(name)
    modules = dict(model.named_modules(remove_duplicate=False))
    ties = {
        name: first
        for first, *others in names.values()
        for name in others
        if modules[name.rpartition(".")[0]] is not modules[first.rpartition(".")[0]]
    }
    head = _head(model)
    if head is not None and getattr(model.config, "tie_word_embeddings", True):
        source, target = (names[id(each.weight)][0] for each in (model.get_input_embeddings(), head))
        if source != target:
            ties[target] = source
    return ties


def _head(model: Any) -> Any:
    """A model used to have none unless it said so. Now `lm_head` is found by its name."""
    method = type(model).get_output_embeddings
    is_declared = is_foreign(method) or any(
        it.__module__.startswith("transformers.models.") for it in type(model).__mro__
    )
    return model.get_output_embeddings() if is_declared and not is_foreign(type(model).tie_weights) else None
