"""A Trainer whose device is the stand-in GPU, and which stops where its first step would begin."""

from typing import Any

import torch
from torch import nn
from transformers import Trainer, TrainingArguments

from hfpatch.bugs._shared.probing.folders import folder
from hfpatch.bugs._shared.probing.models import MAIN_GPU, use_main_gpu


class _FirstStep(Exception):
    pass


class StoppingTrainer(Trainer):
    def training_step(self, *args: Any, **kwargs: Any) -> Any:
        raise _FirstStep(self._prepare_input(torch.ones(1)).device)

    def train_to_first_step(self) -> torch.device:
        """Returns the device that the inputs go to."""
        try:
            self.train()
        except _FirstStep as step:
            return step.args[0]
        raise RuntimeError("Trainer took no step")


def trainer_for(model: nn.Module, gpu: bool = True, **settings: Any) -> StoppingTrainer:
    args = TrainingArguments(folder(), report_to=[], disable_tqdm=True, remove_unused_columns=False)
    vars(args).update(settings)  # past the checks that ask for real hardware
    if gpu:
        vars(args).update({name: MAIN_GPU for name in vars(args) if name.endswith("_setup_devices")})
    trainer = StoppingTrainer(model=model, args=args, train_dataset=[0], data_collator=lambda rows: {"x": 0})
    if gpu and hasattr(trainer, "accelerator"):
        use_main_gpu(trainer.accelerator)
    return trainer


class SearchingTrainer(Trainer):
    """Takes any object as a trial, so that no library for the search has to be installed."""

    def _inner_training_loop(self, *args: Any, **kwargs: Any) -> Any:
        return super()._inner_training_loop(*args, **{**kwargs, "trial": None})
