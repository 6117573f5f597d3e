"""InternVL and FastChat assign their own functions onto Trainer, some of which call the one that was there."""

import torch
from transformers import Trainer

from tests.idioms.harness.calls import count
from tests.idioms.toys import Net, Rows, arguments, trained

REACHES = ["data-seed-sets-order", "trainer-calls-old-overrides", "trainer-keeps-offloaded-model"]
NEEDS = ["trainer"]


def run():
    step = Trainer.training_step

    def training_step(self, *args, **kwargs):
        count("step")
        return step(self, *args, **kwargs)

    Trainer.training_step = training_step
    Trainer._get_train_sampler = lambda self, *dataset: torch.utils.data.SequentialSampler(self.train_dataset)
    return trained(Trainer(Net(), arguments(data_seed=5), train_dataset=Rows(6)))
