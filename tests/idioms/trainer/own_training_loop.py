"""MeZO replaces _inner_training_loop, and calls Trainer's helpers from its own."""

import torch
from transformers import Trainer
from transformers.trainer_utils import TrainOutput

from tests.idioms.harness.calls import counted
from tests.idioms.toys import Net, Rows, arguments, trained

REACHES = ["resume-keeps-data-order", "resume-takes-new-batch-size", "batch-size-retry-plans-anew"]
NEEDS = ["trainer"]


class ZerothOrder(Trainer):
    @counted
    def _inner_training_loop(self, batch_size=None, args=None, resume_from_checkpoint=None, **rest):
        self.create_optimizer_and_scheduler(3)
        self._load_optimizer_and_scheduler(resume_from_checkpoint)
        self.control = self.callback_handler.on_train_begin(args, self.state, self.control)
        self.control = self.callback_handler.on_epoch_begin(args, self.state, self.control)
        for batch in self.get_train_dataloader():
            with torch.no_grad():
                self.model.head.bias -= self.compute_loss(self.model, batch) * torch.randn(1)
        return TrainOutput(3, 0.0, {})


def run():
    return trained(ZerothOrder(Net(), arguments(auto_find_batch_size=True), train_dataset=Rows(6)))
