"""How the names of a later checkpoint fit the model that has been built."""

from __future__ import annotations

from typing import Any, Collection, Iterator, Mapping

import torch

from hfpatch.bugs._shared.newer_files.weight_names import in_one_layer, outside_layers, own_names, tensors_of
from hfpatch.bugs.transformers._version import RELEASE
from hfpatch.bugs.transformers.later_files._configs import is_the_librarys
from hfpatch.bugs.transformers.later_files._versions import series, written_by


def places(model: Any, saved: Collection[str]) -> dict[str, str]:
    """Where the library puts each, by whether the checkpoint and the model have the base model's prefix."""
    base = model.base_model_prefix
    if base and hasattr(model, base) != any(name.startswith(base) for name in saved):
        return {name: f"{base}.{name}" if hasattr(model, base) else _without(f"{base}.", name) for name in saved}
    return {name: name for name in saved}


def converted(model: Any, saved: Collection[str], transforms: Collection[Any]) -> dict[str, str]:
    """The same for transformers 5."""
    from transformers.core_model_loading import WeightConverter, WeightRenaming, rename_source_key

    kinds = [[each for each in transforms if isinstance(each, kind)] for kind in (WeightRenaming, WeightConverter)]
    own = tensors_of(model)
    return {name: rename_source_key(name, *kinds, model.base_model_prefix, own)[0] for name in saved}


def renamed(model: Any, placed: Mapping[str, str], saved: Collection[str], within: str) -> dict[str, str]:
    """A class of the user's may take only a part of another class's checkpoint on purpose."""
    if not is_the_librarys(type(model)) and not _has_saved_it(model):
        return {}
    own = tensors_of(model).keys()
    lacking = [name for name in own - placed.values() if name.startswith(within)]
    strays = {placed.get(name, name): name for name in saved if placed.get(name) not in own}
    return {strays[name]: each for name, each in own_names(strays, lacking, model.base_model_prefix).items()}


def follow_head(model: Any, loaded: Collection[str]) -> bool:
    """transformers 5 ties the head by the outer config, and 4 by text_config. Returns whether they differed."""
    config, text = model.config, vars(model.config).get("text_config")
    if not hasattr(text, "tie_word_embeddings") or text.tie_word_embeddings == config.tie_word_embeddings:
        return False
    is_from_5 = series(written_by(vars(config))) >= (5,) and is_the_librarys(type(model)) and _has_saved_it(model)
    head = model.get_output_embeddings() if is_from_5 else None
    has_head = any(each is head and f"{name}.weight" in loaded for name, each in model.named_modules())
    if head is None or has_head == config.tie_word_embeddings:
        return False
    for each in (text, *(vars(module).get("config") for module in model.modules())):
        if type(each) is type(text):  # some versions give the language model a copy
            each.tie_word_embeddings = config.tie_word_embeddings
    if has_head:
        head.weight = torch.nn.Parameter(torch.empty_like(head.weight))
    model.tie_weights()
    return True


def left_random(model: Any, missing: Collection[str], unexpected: Collection[str]) -> Iterator[tuple[str, str]]:
    """What the checkpoint has, and the parameter that it should have filled."""
    if not missing or getattr(model.config, "quantization_config", None):  # a quantizer has names of its own
        return
    if vars(model.config).get("model_type") not in (None, type(model.config).model_type):  # from another architecture
        return
    is_same_class = is_the_librarys(type(model)) and _has_saved_it(model)
    wants_head = is_same_class and getattr(model.config, "tie_word_embeddings", False)
    if not (wants_head or (is_same_class and unexpected) or in_one_layer(unexpected, missing)):
        return
    if RELEASE < (5,):  # early versions count a tied weight as missing
        model.tie_weights()
    tensors, base = tensors_of(model), f"{model.base_model_prefix}."
    named = {each for name in missing for each in (name, base + name, _without(base, name))} & tensors.keys()
    filled = {id(each) for name, each in tensors.items() if name not in named}
    lacking = sorted(name for name in named if id(tensors[name]) not in filled and _is_library_weight(model, name))
    if not is_the_librarys(type(model)) and not _has_saved_it(model):  # the rest is what that class adds
        lacking = [name for name in lacking if name.startswith(base)]
    pair = in_one_layer(unexpected, lacking) or (outside_layers(unexpected, lacking) if is_same_class else None)
    if pair:
        yield pair
    for name in lacking if wants_head else ():
        if name.endswith(("lm_head.weight", "predictions.decoder.weight")):
            yield "tie_word_embeddings=True", name


def _has_saved_it(model: Any) -> bool:
    return type(model).__name__ in (model.config.architectures or ())


def _is_library_weight(model: Any, name: str) -> bool:
    """A module that a project has put in gets its values from that project."""
    parts = name.split(".")
    owners = (type(model.get_submodule(".".join(parts[:end]))) for end in reversed(range(len(parts))))
    owner = next(each for each in owners if not each.__module__.startswith("torch."))
    return is_the_librarys(owner) and getattr(model.get_submodule(".".join(parts[:-1])), parts[-1]).requires_grad


def _without(prefix: str, name: str) -> str:
    return name[len(prefix) :] if name.startswith(prefix) else name
