"""A model's head and its table of embeddings, while peft's wrappers may be around them."""

from typing import Any, Callable

import torch
from torch import nn

HIDDEN = nn.Module()  # stands for a layer that cannot be reached now


def head_of(model: Any) -> Any:
    head = _found_by(model.get_output_embeddings)
    return head if head is HIDDEN or (head is not None and any(it.dim() == 2 for it in head.parameters())) else None


def table_of(model: Any) -> Any:
    decoder = getattr(model, "decoder", None) if is_a_pair(model) else None
    owner: Any = decoder if hasattr(decoder, "get_input_embeddings") else model
    return _found_by(owner.get_input_embeddings) if hasattr(owner, "get_input_embeddings") else HIDDEN


def is_a_pair(model: Any) -> bool:
    """Of two whole models, as VisionEncoderDecoderModel is."""
    return str(getattr(getattr(model, "config", None), "model_type", "")).endswith("encoder-decoder")


def _found_by(getter: Callable[[], Any]) -> Any:
    try:
        return getter()
    except (AttributeError, NotImplementedError):  # an old peft's wrapper hides the layers inside a module to save
        return HIDDEN


def ends_differ(model: Any) -> bool:
    return are_unequal(*(getattr(each, "weight", None) for each in (head_of(model), table_of(model))))


def are_unequal(first: Any, second: Any) -> bool:
    if not (torch.is_tensor(first) and torch.is_tensor(second)) or first is second or first.is_meta or second.is_meta:
        return False
    return first.shape == second.shape and not torch.equal(first, second.to(first))
