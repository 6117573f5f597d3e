"""Trainer moves a model from GPU 1 to GPU 0, while its hooks go on sending the inputs to GPU 1."""

import torch
from torch import nn
from transformers.trainer import Trainer

from hfpatch.bugs._shared.placement import has_hooks, mapped_gpus, place_of
from hfpatch.bugs.transformers.placement._moves import keep_in_place
from hfpatch.patching.handle import Patch


def apply(patch: Patch) -> None:
    def is_on_another_gpu(trainer: Trainer, model: nn.Module, device: torch.device) -> bool:
        gpus = mapped_gpus(model, device)
        # A model whose hooks were removed can move, and could not stay.
        return len(gpus) == 1 and gpus != {place_of(device, device)} and has_hooks(model)

    keep_in_place(patch, is_on_another_gpu, model_parallel=True)
