"""What a batch's loss is the mean over."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import torch
from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES

from hfpatch.bugs.transformers._version import RELEASE


def first_predicted_label(model: Any) -> int | None:
    """The position from which a causal language model's loss counts labels. None for any other model."""
    model = getattr(model, "_orig_mod", model)  # torch.compile
    model = model.get_base_model() if hasattr(model, "get_base_model") else model  # peft
    names, known = [base.__name__ for base in type(model).__mro__], MODEL_FOR_CAUSAL_LM_MAPPING_NAMES.values()
    if not any(name.endswith(("ForCausalLM", "LMHeadModel")) or name in known for name in names):
        return None
    # The decoders of the BART family take labels that are shifted already.
    return 0 if hasattr(getattr(model, "config", None), "decoder_layers") else 1


def predicted_tokens(inputs: Any, first: int | None) -> int | None:
    labels = inputs.get("labels") if first is not None and isinstance(inputs, Mapping) else None
    if not isinstance(labels, torch.Tensor) or labels.dim() < 2:
        return None
    return int(labels[..., first:].ne(-100).sum())


def combined_by(trainer: Any) -> str:
    """How the installed version makes one loss of a cycle: by `tokens`, which is right, as a `mean` or as a `sum`."""
    version = RELEASE
    if getattr(trainer, "model_accepts_loss_kwargs", False):
        return "sum" if version in ((4, 47, 0), (4, 48, 0)) else "tokens"  # these two test that flag the wrong way
    return "sum" if (4, 46) <= version < (4, 48) else "mean"
