"""axolotl's packing batch sampler shuffles and packs in __len__, so each extra len() moves the random state."""

import torch
from torch.utils.data import DataLoader
from transformers import Trainer

from tests.idioms.harness.calls import counted
from tests.idioms.toys import Net, Rows, arguments, trained

REACHES = ["accumulation-uses-every-batch", "resume-keeps-data-order"]
NEEDS = ["trainer"]


class Packing:
    def packs(self):
        return [each.tolist() for each in torch.randperm(6).split(2)]

    def __iter__(self):
        return iter(self.packs())

    @counted
    def __len__(self):
        return len(self.packs())


class PackingTrainer(Trainer):
    def get_train_dataloader(self):
        return DataLoader(self.train_dataset, batch_sampler=Packing())


def run():
    return trained(PackingTrainer(Net(), arguments(num_train_epochs=2), train_dataset=Rows(6)))
