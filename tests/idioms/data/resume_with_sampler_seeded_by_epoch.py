"""The workaround for a resume that shuffles anew: a sampler whose order follows from the Trainer's epoch alone."""

import random

from torch.utils.data import Sampler
from transformers import Trainer

from tests.idioms.harness.calls import counted
from tests.idioms.toys import Net, Rows, arguments, trained

REACHES = ["resume-keeps-data-order", "resume-takes-new-batch-size"]
NEEDS = ["trainer"]


class ByEpoch(Sampler):
    def __init__(self, trainer):
        self.trainer, self.generator = trainer, None

    @counted
    def __len__(self):
        return 8

    @counted
    def __iter__(self):
        return iter(random.Random(int(self.trainer.state.epoch or 0)).sample(range(8), 8))


class Seeded(Trainer):
    def _get_train_sampler(self, *dataset):
        return ByEpoch(self)


def run():
    def trainer():
        return Seeded(Net(), arguments(num_train_epochs=2, save_steps=6), train_dataset=Rows(8))

    return trained(trainer()), trained(trainer(), "out/checkpoint-6")
