"""A script that has seen its ranks drift apart keeps each batch to itself, and averages the gradients before a step."""

import torch
from transformers import Trainer

from tests.idioms import toys

REACHES = ["accumulation-syncs-ranks"]
NEEDS = ["accumulation-syncs-ranks"]
CORRECTS = ["accumulation-syncs-ranks"]
RANKS = 2


class Averages(Trainer):
    def training_step(self, model, inputs, num_items_in_batch=None):
        with self.accelerator.no_sync(model):
            loss = super().training_step(model, inputs, num_items_in_batch)
        for each in model.parameters():
            torch.distributed.all_reduce(each.grad)
            each.grad /= 2
        return loss


def run():
    return toys.trained(Averages(toys.Net(), toys.arguments(), train_dataset=toys.Rows(8)))
