"""Trainer calls .to() on a model whose offloaded weights are only placeholders."""

import torch
from torch import nn
from transformers.trainer import Trainer

from hfpatch.bugs._shared.placement import CPU, DISK, has_hooks, mapped_places, place_of
from hfpatch.bugs.transformers.placement._moves import keep_in_place
from hfpatch.patching.handle import Patch


def apply(patch: Patch) -> None:
    def is_offloaded(trainer: Trainer, model: nn.Module, device: torch.device) -> bool:
        places = mapped_places(model, device)
        # A model with no hooks is not offloaded: Trainer moves it to the GPU, and that works.
        return (DISK in places or (CPU in places and places != {place_of(device, device)})) and has_hooks(model)

    keep_in_place(patch, is_offloaded, model_parallel=False)
