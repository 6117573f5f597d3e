"""Resumes inside the second epoch of seven batches, with two batches for each step."""

import torch
from transformers import Trainer

from hfpatch.bugs.transformers._probe_trainer import Line, checkpoint, rows, trainer_for

EXPECTED = {"goes_on_with_the_next_batch": True}


class _InOrder(Trainer):
    def _get_train_sampler(self, *dataset: object) -> object:
        return torch.utils.data.SequentialSampler(range(7))


def probe() -> object:
    def trainer(**settings: object) -> Trainer:
        return trainer_for(Line(), rows(7), 1, _InOrder, gradient_accumulation_steps=2, **settings)

    first, second = trainer(max_steps=5, save_strategy="steps", save_steps=5), trainer(max_steps=6)
    first.train()
    second.train(checkpoint(first, 5))
    return {"goes_on_with_the_next_batch": second.model.batches[0][0] == (first.model.batches[-1][0] + 1) % 7}
