"""With a full evaluation and no do_train, train() moves even a model that Trainer knows to be model-parallel."""

import torch
from torch import nn
from transformers.trainer import Trainer

from hfpatch.bugs._shared.placement import has_hooks, mapped_gpus, place_of
from hfpatch.bugs.transformers.placement._moves import skip_moves
from hfpatch.patching.handle import Patch


def apply(patch: Patch) -> None:
    def is_placed(trainer: Trainer, model: nn.Module, device: torch.device) -> bool:
        # The flag alone is not enough: projects force it on models that only this move brings to the GPU.
        if not trainer.is_model_parallel:
            return False
        gpus = mapped_gpus(model, device)
        if gpus:  # without its hooks, a dispatched model only runs once it has been gathered
            return bool(gpus - {place_of(device, device)}) and has_hooks(model)
        return len({each.device for each in model.parameters() if each.device.type != "cpu"}) > 1  # by parallelize()

    skip_moves(patch, is_placed)
