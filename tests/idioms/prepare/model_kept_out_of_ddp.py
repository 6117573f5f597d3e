"""A script that averages the weights itself marks its model as prepared, and only ever evaluates a teacher."""

import torch
from accelerate import Accelerator

REACHES = ["evaluated-model-syncs-ranks"]
NEEDS = ["evaluated-model-syncs-ranks"]
RANKS = 2


def run():
    accelerator = Accelerator(cpu=True)
    teacher, student = torch.nn.Linear(1, 1), torch.nn.Linear(1, 1)
    for model in (teacher, teacher, student):
        accelerator.prepare_model(model, evaluation_mode=True)
    student._is_accelerate_prepared = True
    student, batch = accelerator.prepare(student), torch.tensor([1.0 + accelerator.process_index])
    accelerator.backward((student(batch) - teacher(batch).detach()).pow(2).sum())
    return [type(student).__name__, student.weight.grad, len(accelerator._models)]
