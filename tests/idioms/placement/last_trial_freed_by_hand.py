"""model_init clears the GPU itself, and the script keeps each trial's model and a backbone that they share."""

from torch import nn
from transformers import Trainer

from tests import gpus

REACHES = ["search-frees-last-model"]
NEEDS = ["trainer"]
GPUS = 1


class Searching(Trainer):
    """Stands in for a library that would make the trials."""

    def _inner_training_loop(self, *args, **kwargs):
        return super()._inner_training_loop(*args, **{**kwargs, "trial": None})


def run():
    backbone, trainers, kept = gpus.gpt2(), [], []

    def model_init():
        if len(kept) == 2:
            trainers[0].model.head.cpu()
        return gpus.WithHead(backbone)

    trainers.append(gpus.trainer_for(model_init=model_init, max_steps=1, cls=Searching))
    for _ in range(2):
        trainers[0].train(trial={})
        kept.append(trainers[0].model)
    trainers[0].train(trial={})
    return nn.ModuleList([*kept, trainers[0].model])
