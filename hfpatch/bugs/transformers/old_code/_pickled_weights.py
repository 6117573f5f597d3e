"""transformers 5 still reads pytorch_model.bin, and can no longer write it."""

from __future__ import annotations

import os
from typing import Any

import torch
from transformers.modeling_utils import PreTrainedModel


def save_pickled(model: torch.nn.Module, folder: str, state_dict: dict[str, Any] | None) -> None:
    os.makedirs(folder, exist_ok=True)
    if hasattr(model, "peft_config") and not isinstance(model, PreTrainedModel):
        model.save_pretrained(folder, state_dict=state_dict, safe_serialization=False)
        return
    if isinstance(model, PreTrainedModel):
        # With no weights, it writes the configs and the remote code. The file that would go first at loading must go.
        model.save_pretrained(folder, state_dict={})
        if os.path.exists(empty := os.path.join(folder, "model.safetensors")):
            os.remove(empty)
    weights = model.state_dict() if state_dict is None else state_dict
    torch.save(weights, os.path.join(folder, "pytorch_model.bin"))
