"""A script catches an error from train() that is not about memory, and goes on with the Trainer's scheduler."""

import torch
from transformers import Trainer, TrainerCallback

from tests.idioms.toys import Net, Rows, arguments

REACHES = ["batch-size-retry-plans-anew"]
NEEDS = ["trainer", "transformers <4.32.0"]


class Diverged(TrainerCallback):
    def on_step_end(self, args, state, control, **kwargs):
        if state.global_step == 2:
            raise RuntimeError("the loss is not finite")


def run():
    trainer = Trainer(Net(), arguments(auto_find_batch_size=True), train_dataset=Rows(8), callbacks=[Diverged()])
    try:
        trainer.train()
    except RuntimeError:
        torch.save(trainer.lr_scheduler.state_dict(), "scheduler.pt")
    return trainer.model, trainer.lr_scheduler.get_last_lr()
