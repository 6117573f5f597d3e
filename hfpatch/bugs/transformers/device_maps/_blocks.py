"""The parts of a model that belong on one device."""

from __future__ import annotations

from torch import nn
from transformers.modeling_utils import PreTrainedModel


def models_in(module: nn.Module) -> list[PreTrainedModel]:
    return [each for each in module.modules() if isinstance(each, PreTrainedModel)]


def blocks_of(model: nn.Module) -> list[nn.Module]:
    """The innermost layers that are repeated in a list, and the sums of embeddings."""

    def layers_in(module: nn.Module) -> list[nn.Module]:
        lists = (each for each in module.modules() if isinstance(each, nn.ModuleList))
        return [layer for each in lists for layer in each if layer is not None and _is_composite(layer)]

    embeddings = [each for each in model.modules() if type(each).__name__.endswith("Embeddings")]
    return [*embeddings, *(layer for layer in layers_in(model) if not layers_in(layer))]


def _is_composite(layer: nn.Module) -> bool:
    return bool(layer._modules) and not type(layer).__module__.startswith("torch.")
