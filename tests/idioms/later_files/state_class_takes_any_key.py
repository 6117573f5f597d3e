"""A script teaches TrainerState to take a later key, and resumes with weight decay and an order of its own."""

import dataclasses

import transformers.trainer

from tests.idioms.later_files._files import rewrite
from tests.idioms.toys import Net, Rows, arguments

REACHES = ["trainer-resumes-later-checkpoint"]
NEEDS = ["trainer", "not trainer-resumes-on-new-torch"]


@dataclasses.dataclass
class State(transformers.TrainerState):
    best_global_step: int = 0


class Trainer(transformers.Trainer):
    def _get_train_sampler(self, *dataset):
        return range(8)


def run():
    transformers.trainer.TrainerState = State
    Trainer(Net(), arguments(max_steps=2, save_steps=2, weight_decay=0.1), train_dataset=Rows(8)).train()
    rewrite("out/checkpoint-2/trainer_state.json", best_global_step=2)
    resumed = Trainer(Net(), arguments(max_steps=4, weight_decay=0.1), train_dataset=Rows(8))
    resumed.train("out/checkpoint-2")
    return resumed.model, resumed.state.best_global_step
