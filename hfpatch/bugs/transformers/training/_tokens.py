"""What a batch's loss is the mean over."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import torch
import transformers
from packaging.version import Version
from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES


def predicted_tokens(model: Any, inputs: Any) -> int | None:
    """The labels that a causal language model's loss averages over. None for any other model."""
    labels = inputs.get("labels") if isinstance(inputs, Mapping) else None
    model = getattr(model, "_orig_mod", model)  # torch.compile
    model = model.get_base_model() if hasattr(model, "get_base_model") else model  # peft
    if not isinstance(labels, torch.Tensor) or labels.dim() < 2 or not _is_causal(type(model)):
        return None
    # The decoders of the BART family take labels that are shifted already.
    first = 0 if hasattr(getattr(model, "config", None), "decoder_layers") else 1
    return int(labels[..., first:].ne(-100).sum())


def _is_causal(cls: type) -> bool:
    names = (base.__name__ for base in cls.__mro__)
    known = MODEL_FOR_CAUSAL_LM_MAPPING_NAMES.values()
    return any(name.endswith(("ForCausalLM", "LMHeadModel")) or name in known for name in names)


def release_combines_by(trainer: Any) -> str:
    """How the release itself makes one loss of a window: by `tokens`, which is right, as a `mean` or as a `sum`."""
    release = Version(transformers.__version__).release[:3]
    if getattr(trainer, "model_accepts_loss_kwargs", False):
        return "sum" if release in ((4, 47, 0), (4, 48, 0)) else "tokens"  # these two test that flag the wrong way
    return "sum" if (4, 46) <= release < (4, 48) else "mean"
