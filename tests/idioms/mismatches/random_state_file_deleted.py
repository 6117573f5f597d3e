"""The quickest way to resume on torch 2.6: delete rng_state.pth, which its loader refuses."""

import os

from transformers import Trainer

from tests.idioms.toys import Net, Rows, arguments, trained

REACHES = ["trainer-resumes-on-new-torch"]
NEEDS = ["trainer-resumes-on-new-torch"]


def run():
    first = trained(Trainer(Net(), arguments(save_steps=2), train_dataset=Rows(6)))
    os.remove("out/checkpoint-2/rng_state.pth")
    return first, trained(Trainer(Net(), arguments(), train_dataset=Rows(6)), "out/checkpoint-2")
