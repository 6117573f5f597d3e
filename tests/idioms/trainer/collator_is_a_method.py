"""A collator that is a method of the Trainer takes the Trainer's attributes along to each spawned worker."""

import functools
import inspect
import pickle

import torch
from transformers import Trainer

from tests.idioms.toys import Net, Rows, arguments, trained

REACHES = ["resume-takes-new-batch-size", "resume-keeps-found-batch-size", "accumulation-matches-large-batch"]
NEEDS = ["trainer"]


class Sending(Trainer):
    def get_train_dataloader(self):
        functions = {name: each for name, each in vars(self).items() if inspect.isroutine(each)}
        self.sent = {name: len(pickle.dumps(each)) > 0 for name, each in functions.items()}
        return super().get_train_dataloader()


def run():
    results = []
    for resume in (None, "out/checkpoint-1"):
        trainer = Sending(Net(), arguments(save_steps=1, gradient_accumulation_steps=2), train_dataset=Rows(8))
        trainer._get_train_sampler = functools.partial(in_order, 8)
        results += [trained(trainer, resume), trainer.sent]
    return results


def in_order(length, *dataset):
    return torch.utils.data.SequentialSampler(range(length))
