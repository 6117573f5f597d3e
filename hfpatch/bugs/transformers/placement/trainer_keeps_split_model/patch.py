"""Trainer collapses a model that is split over GPUs onto the first, and its hooks then fail."""

import torch
from torch import nn
from transformers.trainer import Trainer

from hfpatch.bugs._shared.placement import has_hooks, mapped_gpus
from hfpatch.bugs.transformers.placement._moves import keep_in_place
from hfpatch.patching.handle import Patch


def apply(patch: Patch) -> None:
    def is_split(trainer: Trainer, model: nn.Module, device: torch.device) -> bool:
        # A model whose hooks were removed only runs once Trainer has gathered it on one GPU.
        return len(mapped_gpus(model, device)) > 1 and has_hooks(model)

    keep_in_place(patch, is_split, model_parallel=True)
