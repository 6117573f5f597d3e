"""Sweeps give Trainer a model_init that is a functools.partial with its settings as keywords."""

import functools

from transformers import Trainer

from tests.idioms.harness.calls import counted
from tests.idioms.toys import Net, Rows, arguments, trained

REACHES = ["trainer-accepts-cpu-device-map"]
NEEDS = ["trainer"]


@counted
def build(width):
    return Net(width)


def run():
    return trained(Trainer(model_init=functools.partial(build, width=3), args=arguments(), train_dataset=Rows(4)))
